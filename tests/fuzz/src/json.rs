//! Changes to JSON that leave it JSON. Most changes to its bytes would get no further than the parser.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

/// For `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, room: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let whole = serde_json::from_slice::<Value>(&data[..size]).ok();
    let Some(mut whole) = whole.filter(|_| random.u8(..16) != 0) else {
        return fuzzer_mutate(data, size, room);
    };
    let mut places = Vec::new();
    list(&whole, String::new(), &mut places);
    // Numbers are few, and they are what overflows.
    let is_number = |place: &String| whole.pointer(place).is_some_and(Value::is_number);
    if random.u8(..4) == 0 && places.iter().any(is_number) {
        places.retain(is_number);
    }
    // An input may take a second to try, so a large one gets several changes.
    for _ in 0..=random.usize(..=size / 1000) {
        let place = &places[random.usize(..places.len())];
        let field = place.rsplit('/').next();
        let alike = places.iter().filter(|other| other.rsplit('/').next() == field);
        let other = random.choice(Vec::from_iter(alike)).and_then(|other| whole.pointer(other));
        let other = other.cloned().unwrap_or_default();
        match whole.pointer_mut(place) {
            Some(value) if random.u8(..4) == 0 => *value = other,
            Some(value) => change(value, &mut random),
            None => {}
        }
    }
    let text = whole.to_string();
    let Some(data) = data.get_mut(..text.len()).filter(|_| text.len() <= room) else {
        return fuzzer_mutate(data, size, room);
    };
    data.copy_from_slice(text.as_bytes());
    text.len()
}

/// The JSON pointer of every value.
fn list(value: &Value, place: String, places: &mut Vec<String>) {
    for (name, field) in value.as_object().into_iter().flatten() {
        list(field, format!("{place}/{name}"), places);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list(item, format!("{place}/{index}"), places);
    }
    places.push(place);
}

fn change(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => {
            let edges = [
                json!(0),
                json!(-1),
                json!(random.u8(..)),
                json!(u32::MAX),
                json!(i64::MIN),
                json!(i64::MAX),
                json!(u64::MAX),
                json!(f64::MAX),
                json!(253_402_207_200_000_i64),
            ];
            *value = random.choice(edges).unwrap();
        }
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => {
            let edges = [jiff::Timestamp::MIN, jiff::Timestamp::UNIX_EPOCH, jiff::Timestamp::MAX];
            *text = random.choice(edges).unwrap().to_string();
        }
        Value::String(text) if random.bool() => {
            let (size, mut bytes) = (text.len(), text.as_bytes().to_vec());
            bytes.resize(size + 64, 0);
            let size = fuzzer_mutate(&mut bytes, size, size + 64);
            *text = String::from_utf8_lossy(&bytes[..size]).into_owned();
        }
        Value::String(text) => {
            let piece = random.choice(["", "\0", "\n", "\"", "İ", "用户", "🦀", "\u{202e}", "../"]);
            *text = piece.unwrap().repeat(random.choice([1, 700]).unwrap());
        }
        Value::Array(items) if !items.is_empty() => {
            let index = random.usize(..items.len());
            if random.bool() { items.push(items[index].clone()) } else { drop(items.remove(index)) }
        }
        Value::Object(fields) if !fields.is_empty() => {
            let name = fields.keys().nth(random.usize(..fields.len())).cloned();
            fields.remove(&name.unwrap());
        }
        _ => *value = random.choice([json!(null), json!(0), json!(""), json!([""])]).unwrap(),
    }
}
