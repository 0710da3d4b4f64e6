//! A client for the daemon's HTTP server.

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use crate::process::TIMEOUT;
use crate::{Caller, Json, Refusal, Sandbox};

#[derive(Clone)]
pub struct Http {
    pub url: String,
    headers: Vec<(String, String)>,
    agent: ureq::Agent,
    _sandbox: Sandbox,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub body: String,
    headers: HeaderMap,
}

impl Sandbox {
    /// An HTTP client with no bearer key. A restarted daemon has a different port, and so needs a new client.
    pub fn http(&self) -> Http {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT));
        Http {
            url: self.status().text("url").to_owned(),
            headers: vec![("content-type".into(), "application/json".into())],
            agent: config.build().into(),
            _sandbox: self.clone(),
        }
    }
}

impl Http {
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut http = self.clone();
        http.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        http.headers.push((name.to_owned(), value.to_owned()));
        http
    }

    pub fn with_key(&self, key: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {key}"))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: impl ToString) -> Response {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let request = request.body(body.to_string()).expect("a well-formed request");
        let (head, body) = self.agent.run(request).expect("an HTTP response").into_parts();
        let body = body.into_with_config().read_to_string().expect("a text body");
        Response { status: head.status.as_u16(), body, headers: head.headers }
    }
}

/// Calls operations as an agent, over REST.
impl Caller for Http {
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal> {
        let response = self.send("POST", &format!("/v1/{operation}"), arguments);
        if response.status < 300 {
            Ok(response.json())
        } else {
            Err(response.problem(response.status))
        }
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Asserts that the response is a success, and returns its JSON body.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.status < 300, "{self:?}");
        serde_json::from_str(&self.body).expect("a JSON body")
    }

    /// Asserts that the response is a problem+json error with this status, and returns the error.
    #[track_caller]
    pub fn problem(&self, status: u16) -> Refusal {
        assert_eq!(self.status, status, "{self:?}");
        assert_eq!(self.header("content-type"), Some("application/problem+json"), "{self:?}");
        Refusal::from_json(&serde_json::from_str(&self.body).expect("a JSON body"))
    }
}
