//! A new device's intake, a sync with nothing new, and many devices through one bucket.

use std::time::Instant;

use baton_tests::{Caller, Folder, Json, Sandbox, json};

use crate::measure::{Timings, mib, verdict};

const SIZES: [usize; 2] = [1_000, 100_000];
const DEVICES: usize = 20;

pub fn run(sandbox: &Sandbox) {
    let devices = SIZES.map(|entries| intake(sandbox, entries));
    let mut timings = <[Timings; 2]>::default();
    for _ in 0..50 {
        for (device, timings) in devices.iter().zip(&mut timings) {
            timings.time(|| device.baton("sync").ok());
        }
    }
    for (entries, timings) in SIZES.iter().zip(&timings) {
        println!("nothing new, at {entries:6} entries   {timings}");
    }
    converge(sandbox);
}

fn machine(sandbox: &Sandbox) -> Folder {
    let home = Sandbox::new(sandbox.binary()).home();
    home.baton("sync auto off").ok();
    home
}

/// Gives the device that took them in.
fn intake(sandbox: &Sandbox, entries: usize) -> Folder {
    let (first, new) = (machine(sandbox), machine(sandbox));
    let agent = first.agent("claude");
    for batch in 0..entries / 100 {
        let fact = |n: usize| {
            let value = format!(
                "Service {n} listens on port {} behind gateway {}",
                1000 + n % 9000,
                n % 97
            );
            json!({ "entity": format!("service-{}", n / 10), "key": format!("note-{n}"), "value": value })
        };
        agent.call(
            "store_facts",
            json!({ "facts": Vec::from_iter((batch * 100..).take(100).map(fact)) }),
        );
    }
    let remote = new.sandbox.path("remote");
    let started = first.baton("sync init").arg(&remote).json();
    first.sandbox.stop();

    let start = Instant::now();
    let joined = new.baton("sync join --invite").arg(started.text("invite")).arg(&remote).json();
    let received = joined["remotes"][0].number("entries_received");
    let rate = received as f64 / start.elapsed().as_secs_f64();
    let peak = mib(&format!("/proc/{}/status", new.sandbox.status().number("pid")), "VmHWM");
    print!("intake of {received:6} entries   {rate:6.0} a second, peak {peak:.0} MiB");
    match entries {
        100_000.. => {
            println!("; 10,000 in under 150 MiB: {}", verdict(rate >= 1e4 && peak < 150.0))
        }
        _ => println!(),
    }
    new
}

fn converge(sandbox: &Sandbox) {
    if std::env::var_os("BATON_TEST_WEED").is_none() {
        return eprintln!("Not measured: BATON_TEST_WEED does not name SeaweedFS's `weed`.");
    }
    let s3 = sandbox.s3();
    let devices = [(); DEVICES].map(|()| machine(sandbox));
    s3.admit(devices[0].baton("sync init s3://notes")).ok();
    for device in &devices[1..] {
        let invite = devices[0].baton("sync invite").json();
        s3.admit(device.baton("sync join s3://notes --invite").arg(invite.text("invite"))).ok();
    }
    for (n, device) in devices.iter().enumerate() {
        let fact = |key: usize| json!({ "entity": format!("device-{n}"), "key": key.to_string(), "value": "on" });
        device.call("store_facts", json!({ "facts": Vec::from_iter((0..100).map(fact)) }));
    }
    let mut timings = Timings::default();
    for _ in 0..2 {
        timings.time(|| {
            std::thread::scope(|scope| {
                devices.iter().for_each(|device| _ = scope.spawn(|| device.baton("sync").ok()));
            });
        });
    }
    let digests = devices.each_ref().map(|device| device.baton("rebuild").json()["digest"].take());
    println!(
        "{DEVICES} devices through one bucket, all at once, twice: {:.0} ms a round; equal views: {}",
        timings.percentile(100),
        verdict(digests.iter().all(|digest| *digest == digests[0]))
    );
}
