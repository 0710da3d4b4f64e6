//! Embeddings: a text's meaning as a vector, quantised to one byte per dimension.

use rten_simd::{Isa, SimdOp};

const DIMENSIONS: usize = 384;

#[derive(Clone)]
pub struct Vector {
    components: [i8; DIMENSIONS],
    /// The factor that scales the components to a vector of length 1.
    scale: f32,
}

impl Vector {
    /// Builds an embedding by mean pooling of the model's output, which has one vector for each token.
    pub(super) fn pool(states: &[f32]) -> Self {
        let sum: [f32; DIMENSIONS] =
            std::array::from_fn(|i| states.iter().skip(i).step_by(DIMENSIONS).sum());
        let largest = sum.iter().map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
        Self::new(sum.map(|value| (value / largest * 127.0).round() as i8))
    }

    pub fn from_bytes(bytes: [u8; DIMENSIONS]) -> Self {
        Self::new(bytes.map(u8::cast_signed))
    }

    pub fn to_bytes(&self) -> [u8; DIMENSIONS] {
        self.components.map(i8::cast_unsigned)
    }

    /// This vector's cosine similarity to each of `others`, computed with the widest vector instructions that the
    /// processor has.
    pub fn cosines(&self, others: &[Self]) -> Vec<f32> {
        let mut cosines = vec![0.0; others.len()];
        Scan { query: self, others, cosines: &mut cosines }.dispatch();
        cosines
    }

    #[inline(always)]
    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) as f32 * self.scale * other.scale
    }

    fn new(components: [i8; DIMENSIONS]) -> Self {
        Self { scale: (dot(&components, &components).max(1) as f32).sqrt().recip(), components }
    }
}

struct Scan<'a> {
    query: &'a Vector,
    others: &'a [Vector],
    cosines: &'a mut [f32],
}

impl SimdOp for Scan<'_> {
    type Output = ();

    // Only code that is inlined here is compiled for the chosen instructions.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        for (cosine, other) in self.cosines.iter_mut().zip(self.others) {
            *cosine = self.query.cosine(other);
        }
    }
}

/// The dot product of two embeddings. It cannot overflow, and wrapping arithmetic lets the compiler vectorise it even
/// with overflow checks on.
#[inline(always)]
fn dot(one: &[i8; DIMENSIONS], other: &[i8; DIMENSIONS]) -> i32 {
    let mut sum = 0i32;
    for at in 0..DIMENSIONS {
        sum = sum.wrapping_add(i32::from(one[at]).wrapping_mul(other[at].into()));
    }
    sum
}
