//! A real S3 server, SeaweedFS, on loopback.

use std::net::TcpListener;

use serde_json::json;

use crate::{Cmd, Process, Sandbox, eventually, random_below};

const PORTS: [&str; 8] = [
    "s3.port",
    "filer.port",
    "master.port",
    "volume.port",
    "s3.port.grpc",
    "filer.port.grpc",
    "master.port.grpc",
    "volume.port.grpc",
];

/// A running S3 server with the bucket `notes`. It stops when this is dropped.
pub struct S3 {
    pub endpoint: String,
    _server: Process,
}

impl Sandbox {
    /// Starts the program that BATON_TEST_WEED names, as `tests/run` sets it.
    pub fn s3(&self) -> S3 {
        let weed =
            std::env::var_os("BATON_TEST_WEED").expect("SeaweedFS's `weed` in BATON_TEST_WEED");
        let folder = self.home().folder("s3");
        let credentials = json!([{ "accessKey": S3::ACCESS_KEY, "secretKey": S3::SECRET_KEY }]);
        let identity =
            json!({ "name": "tester", "credentials": credentials, "actions": ["Admin"] });
        folder.write("s3.json", json!({ "identities": [identity] }).to_string());
        let ports = PORTS.map(|_| reserve_port());
        let ports = ports.map(|listener| listener.local_addr().expect("its address").port());
        let options = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.config=s3.json -s3.port.iceberg=0 \
            -s3.localSocket=s3.sock -filer.localSocket=filer.sock -master.telemetry=false \
            -master.volumeSizeLimitMB=256 -volume.max=30 -volume.minFreeSpace=0";
        let named = std::iter::zip(PORTS, ports).map(|(name, port)| format!("-{name}={port}"));
        let server = named.fold(folder.run(weed, options), Cmd::arg).spawn();

        let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
        let [endpoint, filer] = [ports[0], ports[1]].map(|port| format!("http://127.0.0.1:{port}"));
        eventually("SeaweedFS has a bucket that it can write to", || {
            agent.put(format!("{filer}/buckets/notes/ready")).send(&[1; 4096]).is_ok()
                && agent.get(format!("{endpoint}/status")).call().is_ok()
        });
        S3 { endpoint, _server: server }
    }
}

/// Reserves a port below the range that the OS assigns automatically, so that another test's daemon cannot get it
/// before the server starts.
fn reserve_port() -> TcpListener {
    let bind = |_| TcpListener::bind(("127.0.0.1", 20_000 + random_below(10_000) as u16)).ok();
    (0..100).find_map(bind).expect("a free port")
}

impl S3 {
    pub const ACCESS_KEY: &str = "tester";
    pub const SECRET_KEY: &str = "only-for-loopback";

    /// Sets the AWS environment variables with which a command can reach this server.
    pub fn admit(&self, command: Cmd) -> Cmd {
        command
            .env("AWS_ENDPOINT_URL", &self.endpoint)
            .env("AWS_ACCESS_KEY_ID", Self::ACCESS_KEY)
            .env("AWS_SECRET_ACCESS_KEY", Self::SECRET_KEY)
    }
}
