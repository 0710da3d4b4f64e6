//! Embeddings: a text's meaning as a vector, quantised to one byte per dimension.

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

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) as f32 * self.scale * other.scale
    }

    fn new(components: [i8; DIMENSIONS]) -> Self {
        Self { scale: (dot(&components, &components).max(1) as f32).sqrt().recip(), components }
    }
}

/// The dot product of two embeddings. It cannot overflow, and using wrapping arithmetic lets the compiler use SIMD even
/// with overflow checks on. It is not inlined, since a caller optimised for size would lose the SIMD. Blocks of 32
/// halve the time on baseline x86-64.
#[inline(never)]
fn dot(one: &[i8; DIMENSIONS], other: &[i8; DIMENSIONS]) -> i32 {
    let block = |(one, other): (&[i8; 32], &[i8; 32])| {
        let products = one.iter().zip(other).map(|(&a, &b)| i32::from(a) * i32::from(b));
        products.fold(0, i32::wrapping_add)
    };
    one.as_chunks().0.iter().zip(other.as_chunks().0).map(block).fold(0, i32::wrapping_add)
}
