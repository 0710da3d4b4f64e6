use super::*;
use crate::Code;

#[test]
fn reading_changes_only_white_space_and_escapes() {
    let escapes = String::from_iter((0..0x900).map(|code| format!("\\u{code:04x}")));
    let json =
        format!("[ \"{escapes}\",\r\n \"\\ud83d\\ude00 é \\/ \\\\u0041\", {{ \"a\": 1.50 }} ]");
    let expected = serde_json::from_str::<Value>(&json).unwrap().to_string();
    assert_eq!(Json::read(format!("\u{feff}{json}").as_bytes()).unwrap().get(), expected);
}

#[test]
fn what_is_not_json_is_refused() {
    for text in
        [&b""[..], b"{", b"[1,]", b"]", b"1 2", b"01", b"\"\\ud83d\"", b"\"\xff\"", b"{1:2}"]
    {
        assert_eq!(Json::read(text).unwrap_err().code, Code::InvalidArgument, "{text:?}");
    }
}

#[test]
fn a_field_is_taken_out_and_the_rest_stay_as_they_were() {
    let mut json = Json::read(br#"{"a":1,"$serde_json::private::Number":"x","a":[2E9]}"#).unwrap();
    assert_eq!(json.remove(|name| name == "a").unwrap().unwrap().get(), "[2E9]");
    assert_eq!(json.get(), r#"{"$serde_json::private::Number":"x"}"#);
    assert_eq!(serde_json::to_string(&Reformatted(&json)).unwrap(), json.get());
}
