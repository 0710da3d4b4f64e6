use baton_api::daemon::MakeBrowserLink;
use baton_api::{Error, Home};

use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Ui {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

impl Ui {
    pub fn run(self, console: &Console) -> Outcome {
        let link = console.call(&MakeBrowserLink {})?;
        if !link.has_screens {
            return Err(Error::not_found(
                "The screens are missing: the daemon's `baton` was built without them.",
                "Install Node, run `npm --prefix ui ci` and `npm --prefix ui run build`, build \
                 `baton` again, and run `baton stop`.",
            ));
        }
        let shown = console.show(&link, |link| {
            format!("Open this link within five minutes. It works once.\n\n  {}\n", link.url)
        });
        if !self.no_open && (!has_desktop() || open_privately(&Home::find()?, &link.url).is_err()) {
            console.tell(&format!("No browser could be opened here.{}", forwarding(&link.url)));
        }
        shown
    }
}

/// Opens the sign-in link through an owner-only HTML file that redirects to it. Passing the link as an argument would
/// let other users read it.
fn open_privately(home: &Home, url: &str) -> std::io::Result<()> {
    let file = home.path().join("sign-in.html");
    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<title>Baton</title>\n\
         <meta http-equiv=\"refresh\" content=\"0; url={url}\">\n<a href=\"{url}\">Open Baton</a>\n"
    );
    baton_core::write_private(&file, page.as_bytes())?;
    open::that_detached(file)
}

/// Whether there is a graphical desktop. Without one, opening a link may start a text browser, which cannot show
/// Baton's interface.
fn has_desktop() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].into_iter().any(is_set)
}

/// Advice on forwarding the daemon's port over SSH. Both ends of the tunnel must use the same port number, because the
/// daemon rejects requests for any other.
fn forwarding(url: &str) -> String {
    let port = url.split([':', '/']).find_map(|part| part.parse::<u16>().ok());
    port.map_or_else(String::new, |port| {
        format!(" From another machine, first run `ssh -L {port}:127.0.0.1:{port} THIS_HOST`.")
    })
}
