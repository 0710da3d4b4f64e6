//! Decides from the name of a field or variable whether its value is a secret.

use heck::ToSnakeCase;

/// Words to skip at the end of a name, as in `api_key_prod`, since they only give a secret's encoding or environment.
const SUFFIXES: &str =
    "value base base64 b64 hex plain plaintext raw prod production staging dev live test";
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode";
const KEY_ENDINGS: &str =
    "secret apikey secretkey accesskey privatekey authtoken accesstoken apitoken";
const KINDS_OF_KEY: &str = "api secret private access signing encryption master account client app auth \
    license service role admin deploy hmac jwt aes subscription shared";
const KINDS_OF_TOKEN: &str =
    "api access auth refresh bearer session secret bot private admin deploy oauth";
/// Words that make a "token" harmless, as in `next_token` or `eos_token`: a position or a unit of text, not a
/// credential.
const HARMLESS_TOKENS: &str =
    "next page continuation cursor sync cancellation idempotency eos bos pad design";
const QUESTIONS: &str = "has is show use require requires needs no max min";

/// The kind of secret that a field's name suggests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    /// A password. People choose these, so even a plain word counts as a secret.
    Password,
    /// A key that a program generated.
    Key,
    /// A name such as `token` or `auth`, which often holds no secret, so the value itself must look like one.
    Ambiguous,
}

impl Name {
    /// Classifies a field's name by its last word: `reset_password` holds a password, and `password_reset` does not.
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

/// Whether `word` is in a space-separated list, ignoring letter case.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
