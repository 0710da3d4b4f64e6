use std::error::Error;
use std::path::Path;

use tauri_build::{AppManifest, Attributes};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../ui/dist");
    if !Path::new("../ui/dist/index.html").exists() {
        println!("cargo::error=The screens are not built. Run `npm --prefix ui run build` first.");
        return Ok(());
    }
    // Listing the commands here makes Tauri refuse each one unless a capability file allows it.
    let commands =
        &["call", "outage", "pick_folder", "save_artefact", "continue_in", "restore_snapshot"];
    let manifest = AppManifest::new().commands(commands);
    Ok(tauri_build::try_build(Attributes::new().app_manifest(manifest))?)
}
