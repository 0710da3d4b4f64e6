//! `baton log`: what the agents did, as Markdown for a stand-up note or a pull request.

use baton_api::activity::{Activity, ListActivity};
use itertools::Itertools;
use jiff::Zoned;

use crate::console::{Console, Outcome, local_time};

#[derive(clap::Args)]
pub struct Log {
    /// Where to start: today, yesterday, a weekday, a length such as 2d or 3h, or a date [default: 7d]
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Cover every project
    #[arg(long)]
    all: bool,
    /// How many entries to list [default: 100]
    #[arg(long)]
    limit: Option<usize>,
}

impl Log {
    pub fn run(self, console: &Console) -> Outcome {
        let now = Zoned::now();
        let zone = now
            .time_zone()
            .iana_name()
            .map_or_else(|| now.strftime("%:z").to_string(), str::to_owned);
        let Self { since, all, limit } = self;
        let activity = ListActivity {
            since,
            time_zone: Some(zone),
            all_workspaces: all,
            limit,
            markdown: !console.wants_json(),
        };
        console.show(&console.call(&activity)?, describe)
    }
}

fn describe(activity: &Activity) -> String {
    let days = match activity.entries.is_empty() {
        true => Some(format!("Nothing since {}.", local_time(activity.since))),
        false => activity.markdown.clone(),
    };
    let more = (activity.left_out > 0)
        .then(|| format!("About {} more: raise `--limit`.", activity.left_out));
    [days, more, activity.notice.clone()].into_iter().flatten().join("\n\n")
}
