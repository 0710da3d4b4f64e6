//! Finding the prohibitions in an instruction file.

use itertools::Itertools;

use crate::Knowledge;
use crate::instructions::prohibitions;

const FILE: &str = "---
description: Never run `make front-matter`
---
# Shop

The workers do not delete files. Keep functions small, and never use jargon.
Do **not** run `make seed`, which takes
an hour. Use `make seed-small` for that.

- The clients in `sdk/` are generated. Don't edit them.
- Never push a commit that hides its author.

### Never

- Force-push
- Apologise

Otherwise:

- Run `make check`. You do not need to run `make build` first, and you don't have to run `make lint`.

```sh
# never run `make fenced`
```
<!-- Never run `make hidden` -->

| Command | Note |
|---|---|
| `make flash` | Do not run it |
";

#[test]
fn only_prohibitions_that_a_command_could_break_are_found() {
    for text in [FILE.to_owned(), format!("\u{feff}{}", FILE.replace('\n', "\r\n"))] {
        let found = prohibitions(&text, Knowledge::builtin());
        assert_eq!(
            found.iter().map(|it| (it.line, it.rule.text())).collect_vec(),
            [
                (7, "Do not run `make seed`, which takes an hour. Use `make seed-small` for that."),
                (10, "The clients in `sdk/` are generated. Don't edit them."),
                (15, "Never force-push"),
                (29, "`make flash` — Do not run it"),
            ]
        );
        assert!(found.iter().all(|it| it.example.is_some()));
    }
}
