//! Inputs of a given size, in the shapes that tend to make a parser slow.

use baton_tests::{Value, json};

/// A name, and a maker of about that many bytes.
pub type Shape<T> = (&'static str, fn(usize) -> T);

/// `piece` again and again, with a new number for each `#`, in at most `size` bytes of JSON.
pub fn filled(size: usize, piece: &str) -> String {
    let escapes = json!(piece).to_string().len() - 2 - piece.len();
    let (mut text, mut spent) = (String::new(), 0);
    for number in 0.. {
        let piece = piece.replace('#', &number.to_string());
        spent += piece.len() + escapes;
        if spent > size {
            break;
        }
        text += &piece;
    }
    text
}

fn nested(size: usize, open: &str, close: &str) -> String {
    let depth = size / (open.len() + close.len());
    open.repeat(depth) + "x" + &close.repeat(depth)
}

pub const TEXTS: &[Shape<String>] = &[
    ("prose", |size| filled(size, "The cart keeps item # until the session ends.\n")),
    ("one word", |size| "a".repeat(size)),
    ("one line", |size| filled(size, "never read file# and ")),
    ("tiny lines", |size| filled(size, "- a\n")),
    ("spaces", |size| format!("a{}a", " ".repeat(size))),
    ("Chinese", |size| filled(size, "登录前先验证用户身份")),
    ("secrets", |size| filled(size, "password=hunter#Xq7Zk2pLm9Rt4Vw8Yb3N ")),
    ("brackets", |size| nested(size, "[(<", ">)]")),
];

pub const MARKDOWN: &[Shape<String>] = &[
    ("quotations", |size| nested(size, "> ", "")),
    ("headings", |size| filled(size, "Part #\n---\n")),
    ("table", |size| format!("| File | Why |\n|-|-|\n{}", filled(size, "| `a#.md` | b |\n"))),
    ("comments", |size| filled(size, "a <!-- run # --> ")),
    ("placeholders", |size| filled(size, "{{NAME_#}} ")),
    ("hidden letters", |size| filled(size, "a\u{200b}")),
];

pub const VALUES: &[Shape<Value>] = &[
    ("tiny items", |size| json!(vec![0; size / 2])),
    ("tiny fields", |size| (0..size / 12).map(|number| (number.to_string(), 0)).collect()),
    ("deep items", |size| json!(vec![deep(90); size / 183])),
];

pub fn deep(depth: usize) -> Value {
    (0..depth).fold(json!(0), |inner, _| json!([inner]))
}

pub const RULES: &[Shape<String>] = &[
    ("sentences", |size| filled(size, "Never delete the orders_# table. ")),
    ("one list", |size| format!("Never edit {}", filled(size, "src/a#.rs, "))),
    ("verbs and things", |size| {
        let (verbs, things) = (filled(size / 2, "push or "), filled(size / 2, "branch# or "));
        format!("Never {verbs}delete {things}main")
    }),
    ("exceptions", |size| format!("Never push {}", filled(size, "unless tests pass except on # "))),
    ("one word", |size| "a".repeat(size)),
    ("brackets", |size| nested(size, "(`", "`)")),
];

pub const COMMANDS: &[Shape<String>] = &[
    ("commands", |size| filled(size, "git push origin b#; ")),
    ("pipes", |size| filled(size, "cat | ") + "sh"),
    ("arguments", |size| format!("rm -rf {}", filled(size, "a# "))),
    ("one path", |size| format!("rm {}", filled(size, "a/"))),
    ("wrappers", |size| filled(size, "sudo env ") + "ls"),
    ("variables", |size| filled(size, "v#=$v0$v1; ") + "ls"),
    ("substitutions", |size| nested(size, "echo $(", ")")),
    ("braces", |size| format!("rm {}", filled(size, "{a,b}"))),
    ("a document", |size| format!("cat > a <<END\n{}END", filled(size, "line $a #\n"))),
    ("SQL", |size| format!("psql -c '{}'", filled(size, "delete from t# where a = 1; "))),
    ("English", |size| filled(size, "drop the table t# and then ")),
];
