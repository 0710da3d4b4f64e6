//! What the name of a field or variable says about its value.

use heck::ToSnakeCase;

/// Last words that say how a secret is written or where it is used, and not what the value is.
const SUFFIXES: &str =
    "value base base64 b64 hex plain plaintext raw prod production staging dev live test";
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode";
const KEY_ENDINGS: &str =
    "secret apikey secretkey accesskey privatekey authtoken accesstoken apitoken";
const KINDS_OF_KEY: &str = "api secret private access signing encryption master account client app auth \
    license service role admin deploy hmac jwt aes subscription shared";
const KINDS_OF_TOKEN: &str =
    "api access auth refresh bearer session secret bot private admin deploy oauth";
/// Tokens that mark a place or a unit of text.
const HARMLESS_TOKENS: &str =
    "next page continuation cursor sync cancellation idempotency eos bos pad design";
const QUESTIONS: &str = "has is show use require requires needs no max min";

/// A name that announces a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    /// Chosen by a person, so even a plain word counts.
    Password,
    /// Issued by a program.
    Key,
    /// As often something else (`token`, `auth`), so the value has to look the part.
    Ambiguous,
}

impl Name {
    /// The last word decides: `reset_password` holds a password and `password_reset` does not.
    pub(super) fn of(field: &str) -> Option<Self> {
        let field = field.to_snake_case();
        let mut words = (field.rsplit('_')).skip_while(|word| {
            listed(SUFFIXES, word) || word.bytes().all(|byte| byte.is_ascii_digit())
        });
        let last = words.next()?.trim_end_matches(|c: char| c.is_ascii_digit());
        let before = words.next().unwrap_or_default();
        let ends_with = |endings: &str| endings.split(' ').any(|ending| last.ends_with(ending));
        match last {
            _ if listed(QUESTIONS, before) => None,
            _ if ends_with(PASSWORD_ENDINGS) => Some(Self::Password),
            _ if ends_with(KEY_ENDINGS) => Some(Self::Key),
            "pass" | "pwd" if listed("db smtp mysql redis mail admin root", before) => {
                Some(Self::Password)
            }
            "key" if listed(KINDS_OF_KEY, before) => Some(Self::Key),
            "token" if listed(KINDS_OF_TOKEN, before) => Some(Self::Key),
            "token" if listed(HARMLESS_TOKENS, before) => None,
            "keys" if listed(KINDS_OF_KEY, before) => Some(Self::Ambiguous),
            "tokens" if listed(KINDS_OF_TOKEN, before) => Some(Self::Ambiguous),
            "token" | "pass" | "pwd" | "pat" | "auth" | "authorization" | "credential"
            | "credentials" | "passwords" | "passphrases" | "secrets" | "apikeys" => {
                Some(Self::Ambiguous)
            }
            _ => None,
        }
    }

    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Key | Self::Ambiguous => "credential",
        }
    }
}

/// Whether a list of words, separated by spaces, has this one in any case.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
