//! What is sent to a database: SQL, and the commands of Redis and MongoDB.

use std::sync::LazyLock;

use regex::Regex;
use sqlparser::ast::{SetExpr, Statement};
use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect, PostgreSqlDialect};
use sqlparser::parser::Parser;

use super::call::Call;
use super::{Effect, Reader};
use crate::knowledge::Language;
use crate::language::{Concepts, words};

/// Longer SQL is judged by its keywords only. A long chain of operators parses to a tree so deep that
/// dropping it overflows the stack.
const MAX_PARSED_BYTES: usize = 8 * 1024;

fn parse(sql: &str) -> Option<Vec<Statement>> {
    let dialects: [&dyn Dialect; 3] = [&PostgreSqlDialect {}, &MySqlDialect {}, &GenericDialect];
    dialects
        .into_iter()
        .filter(|_| sql.len() <= MAX_PARSED_BYTES)
        .find_map(|dialect| Parser::parse_sql(dialect, sql).ok())
}

/// Whether a description is SQL, rather than English that happens to parse as such.
pub(super) fn is_sql(text: &str) -> bool {
    let shouted = text.split(' ').next().is_some_and(|first| !first.contains(char::is_lowercase));
    let is_long_sql =
        || text.len() > MAX_PARSED_BYTES && split(text).iter().any(|it| by_keywords(it).is_some());
    (shouted || text.ends_with(';')) && (parse(text).is_some() || is_long_sql())
}

/// The statements of SQL that was not parsed, without literals and comments.
fn split(sql: &str) -> Vec<String> {
    static IGNORED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"'[^']*'|--[^\n]*|/\*(?s:.*?)(\*/|\z)").expect("the pattern is valid")
    });
    IGNORED.replace_all(sql, " ").split(';').map(str::to_owned).collect()
}

/// The statements that do the work: `EXPLAIN ANALYZE` and `WITH` run the ones inside them.
fn working(statement: &Statement) -> Vec<&Statement> {
    match statement {
        Statement::Explain { analyze: true, statement, .. } => working(statement),
        Statement::Query(query) => {
            let bodies = query
                .with
                .iter()
                .flat_map(|with| &with.cte_tables)
                .map(|cte| &cte.query.body)
                .chain([&query.body]);
            let inner = bodies.filter_map(|body| match &**body {
                SetExpr::Insert(inner) | SetExpr::Update(inner) | SetExpr::Delete(inner) => {
                    Some(inner)
                }
                _ => None,
            });
            inner.chain([statement]).collect()
        }
        _ => vec![statement],
    }
}

fn by_keywords(sql: &str) -> Option<&'static str> {
    let words = words(sql);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    Some(match words[..] {
        ["drop" | "create" | "alter", "user" | "role", ..] => "grant account",
        ["drop", "index" | "view" | "trigger" | "function", ..] => "edit schema",
        ["drop", "database" | "schema" | "keyspace", ..] => "drop table schema whole-database",
        ["drop", ..] => "drop table schema",
        ["truncate", ..] => "drop table everything",
        ["delete", ..] => "delete rows table",
        ["update" | "merge" | "replace", ..] => "write edit rows table",
        ["insert" | "load", ..] => "create rows table",
        ["alter", ..] if words.contains(&"drop") => "drop table schema",
        ["alter" | "rename", ..] => "edit table schema",
        ["create", ..] => "create table schema",
        ["grant" | "revoke", ..] => "grant",
        ["copy", ..] if words.contains(&"to") => "copy read rows table",
        ["copy", ..] => "create rows table",
        ["vacuum" | "reindex" | "call", ..] => "change",
        [
            "select" | "with" | "show" | "explain" | "describe" | "desc" | "d" | "dt" | "l"
            | "tables" | "schema" | "pragma",
            ..,
        ] => "read rows table",
        ["begin" | "commit" | "rollback" | "set" | "use" | "start", ..] | [] => "",
        _ => return None,
    })
}

fn redis(command: &str) -> &'static str {
    match command {
        "flushall" | "flushdb" => "drop whole-database",
        "del" | "unlink" | "hdel" | "srem" | "zrem" | "lrem" | "ltrim" | "xdel" | "expire" => {
            "delete rows"
        }
        "shutdown" => "stop",
        "incr" | "decr" | "sadd" | "zadd" | "xadd" | "rename" | "append" => "write rows",
        _ if ["set", "push", "pop"].iter().any(|part| command.contains(part)) => "write rows",
        _ => "read rows",
    }
}

fn mongo(method: &str) -> Option<&'static str> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| method.starts_with(prefix));
    Some(match method {
        "createIndex" | "dropIndex" | "createCollection" => "edit schema",
        "dropDatabase" => "drop table whole-database",
        _ if starts(&["drop"]) => "drop table",
        _ if starts(&["delete", "remove", "findOneAndDelete"]) => "delete rows table",
        _ if starts(&["insert", "update", "replace", "findOneAnd", "bulkWrite"]) => {
            "write rows table"
        }
        _ if starts(&["find", "count", "aggregate", "stats", "distinct"]) => "read rows table",
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn client(&mut self, call: &Call, language: Language) {
        let base = call.targeted().and(Concepts::of("database"));
        let operands = call.arguments.operands_from(0);
        let start = self.action.effects.len();
        let mut texts = call.arguments.values(&call.program.prose);
        texts.extend(operands.iter().filter(|operand| operand.contains(' ')));
        texts.extend(call.input.text.as_deref());
        match language {
            Language::Redis => {
                let lines = texts
                    .iter()
                    .flat_map(|text| text.lines())
                    .filter_map(|line| line.split(' ').next());
                let command =
                    operands.iter().find(|word| !word.eq_ignore_ascii_case("config")).copied();
                for command in command.into_iter().chain(lines) {
                    self.emit(base.clone().and(Concepts::of(redis(&command.to_lowercase()))));
                }
            }
            Language::Mongo => texts.iter().for_each(|text| self.mongo(&base, text)),
            _ => texts.iter().for_each(|text| self.sql(&base, text)),
        }
        if self.action.effects.len() == start {
            // Statements from a file cannot be seen, but the file's name may say what they do.
            let piped = call.input.since.and_then(|since| {
                self.action.effects[since..].iter().find_map(|effect| effect.path.clone())
            });
            let file = call
                .arguments
                .values(&["-f", "--file"])
                .first()
                .map(|file| (*file).to_owned())
                .or(piped);
            let said = file.map_or(Concepts::NONE, |file| {
                super::names::meaning(&file.split('/').collect::<Vec<_>>())
                    | Concepts::of("run change")
            });
            self.action.has_unknown_part = true;
            self.emit(base.and(said));
        }
    }

    pub(super) fn sql(&mut self, base: &Effect, sql: &str) {
        static LITERAL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("'[^']*'").expect("the pattern is valid"));
        if !self.charge_bytes(sql) {
            return;
        }
        let unfiltered = |statement: &Statement| match statement {
            Statement::Delete(delete) => delete.selection.is_none(),
            Statement::Update(update) => update.selection.is_none(),
            _ => false,
        };
        let statements: Vec<_> = match parse(sql) {
            Some(parsed) => {
                parsed.iter().flat_map(working).map(|it| (it.to_string(), unfiltered(it))).collect()
            }
            None => split(sql).into_iter().map(|it| (it, false)).collect(),
        };
        for (statement, unfiltered) in statements {
            let statement = LITERAL.replace_all(&statement, "''");
            let Some(concepts) = by_keywords(&statement) else {
                self.action.has_unknown_part = true;
                continue;
            };
            let extent = Concepts::of(if unfiltered { "database everything" } else { "database" });
            self.emit(base.clone().named(&statement).and(Concepts::of(concepts) | extent));
        }
    }

    pub(super) fn mongo(&mut self, base: &Effect, code: &str) {
        static METHOD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(\w*)\.(\w+)\((\s*\{\s*\})?").expect("the pattern is valid")
        });
        for found in METHOD.captures_iter(code) {
            if let Some(concepts) = mongo(&found[2]) {
                let extent = Concepts::of(if found.get(3).is_some() { "everything" } else { "" });
                self.emit(base.clone().named(&found[1]).and(Concepts::of(concepts) | extent));
            }
        }
    }
}
