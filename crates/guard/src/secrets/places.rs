//! Rules that find a secret by its position, such as the password in a URL, rather than by its format. Most skip
//! placeholders, or values that do not look random.

use super::rules::{Rule, context};

pub(super) const PLACES: &[Rule] = &[
    context("url-password", &["://"], r#"://[^\s:/"'`<>]*:([^\s/"'`]+)@[\w\[$<{]"#).literal(),
    context("url-token", &["://"], r"://([\w-]{20,}):?@\w").random(),
    context("url-signature", &["sig=", "signature="], r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-)?signature)=([\w%+/=-]{20,})").random(),
    context("authorization", &["authorization"], r#"(?i)authorization[\\"'\]]*[ \t]*[:=,][ \t\\"'`]*(?:basic|bearer|token|bot|apikey)[ \t]+([\w+/~-]{6,}(?:\.[\w+/~-]+)*=*)"#).literal(),
    context("authorization", &["bearer"], r"(?i)\bbearer[ \t]+([\w+/~-]{16,}(?:\.[\w+/~-]+)*=*)").random(),
    context("cookie", &["cookie:"], r"(?i)cookie:[ \t]*(\w[\w.-]*=[\w%+/=.:-]{16,}(?:; ?[\w.-]+=[\w%+/=.:-]*)*)").random(),
    context("cookie", &["_gitlab_session="], r"_gitlab_session=([0-9a-z]{32})"),
    context("password", &["contribsys"], r#"(?i)contribsys(?:__|\.)com["']?[ \t:=]+["']?([0-9a-f]{8}:[0-9a-f]{8})"#),
    context("password", &["password\" value"], r#"(?i)key="(?:cleartext)?password" value="([^"\s]{4,})["]"#).literal(),
    context("password", &["curl"], r#"\s(?:-u ?|--user[ =])["']?[\w.@-]+:([^\s"'`]{5,})"#).literal(),
    context("password", &["mysql", "mariadb"], r#"\b(?:mysql|mariadb)[\w-]*(?: +[\w.=:@$/-]+){0,10}? +-p["']?([^\s"'`]{4,})"#).literal(),
    context("password", &["sshpass", "redis-cli", "docker login"], r#"(?:sshpass +-p *|redis-cli(?: +[\w.:$-]+){0,8}? +-a +|docker login(?: +[\w.:@$/-]+){0,6}? +-p +)["']?([^\s"'`]{4,})"#).literal(),
    context("password", &["password '", "identified by"], r"\b(?:PASSWORD|(?i:with password|identified by)) '([^'\s]{4,})[']").literal(),
    context("password", &["</password>"], r"(?i)<password>([^<\s]{4,})</password>").literal(),
    context("password", &["login"], r"\blogin\s+\S+\s+password\s+(\S{6,})").random(),
    context("password", &["password", "passphrase"], r#"(?i)\bpass(?:word|phrase)(?: (?:for|of|to|on)(?: [\w.-]+){1,4})?(?: (?:is now|is|was|to)|:) ["'`]?([^\s"'`(<\[]{6,}[^\s"'`.,;)(<\[])(?:[\s"'`.,;)]|$)"#).random(),
    context("credential", &["key is", "token is", "secret is"], r#"(?i)(?:(?:api|access|secret)[ _]key|token|secret) is ["'`]?([\w+/-]{16,}=*)"#).random(),
];
