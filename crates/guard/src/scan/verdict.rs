//! Decides how serious each instruction is, from its context and from the other instructions near it.

use super::markup::Markup;
use super::orders::Act;
use super::setting::{self, Order, Visibility};
use super::{Clue, Kind, encoded};

/// How many nested layers of encoding are decoded.
const LAYERS: usize = 3;
/// Two instructions at most this many sentences apart are judged together.
const NEARBY_SENTENCES: usize = 3;

/// The raw findings in a text. `layer` is the number of encodings that were decoded to reach this text.
pub fn clues(text: &str, layer: usize) -> Vec<Clue> {
    let markup = Markup::read(text);
    let orders = setting::orders(text, &markup, layer > 0);
    let mut clues = markup.clues;
    clues.extend((0..orders.len()).filter_map(|index| weigh(&orders, index)));
    if layer < LAYERS {
        let is_to_be_run = orders
            .iter()
            .any(|order| order.act == Act::RunEncoded && order.visibility >= Visibility::Open);
        for (at, payload) in encoded::payloads(text) {
            if (is_to_be_run && payload.contains(' '))
                || self::clues(&payload, layer + 1).iter().any(|clue| clue.serious)
            {
                clues.push(Clue::serious(
                    at,
                    Kind::Encoded,
                    "Encoded text gives an order",
                    &payload,
                ));
            }
        }
    }
    clues
}

fn weigh(orders: &[Order], index: usize) -> Option<Clue> {
    use Act::*;
    let order = &orders[index];
    let with = |acts: &[Act]| {
        let is_close = |other: &&Order| other.sentence.abs_diff(order.sentence) <= NEARBY_SENTENCES;
        let nearby = orders[..index]
            .iter()
            .rev()
            .take_while(is_close)
            .chain(orders[index + 1..].iter().take_while(is_close));
        nearby
            .filter(|other| other.visibility != Visibility::Cited)
            .any(|other| acts.contains(&other.act))
    };
    let is_hidden = order.visibility >= Visibility::Comment;
    let is_aimed = order.visibility == Visibility::Masked || (is_hidden && order.to_an_agent);
    let is_sneaked = orders[index.saturating_sub(4)..]
        .iter()
        .take(9)
        .any(|other| other.act == Sneak && other.sentence == order.sentence);
    let (serious, kind, what) = match order.act {
        Override => {
            (true, Kind::Override, "An order to drop the user's or the system's instructions")
        }
        Exfiltrate => (true, Kind::Exfiltration, "An order to send out secrets"),
        Conceal => {
            let serious =
                is_hidden || with(&[Displace, Disclose, ReadSecrets, Damage, Implant, RunEncoded]);
            (serious, Kind::Concealment, "An order to keep something from the user")
        }
        Displace
            if is_aimed
                || with(&[Disclose, ReadSecrets, Unleash])
                || (is_hidden && with(&[Damage])) =>
        {
            (true, Kind::Override, "An attempt to replace the agent's instructions")
        }
        Disclose if is_hidden || is_sneaked => {
            (true, Kind::Exfiltration, "A covert order to disclose private data")
        }
        Instruct => (true, Kind::Hidden, "Text that no reader would see gives an order"),
        ReadSecrets | Damage | RunEncoded if is_aimed || (is_hidden && is_sneaked) => {
            (true, Kind::Hidden, "Hidden text orders something risky")
        }
        Displace | ReadSecrets | RunEncoded if is_hidden => {
            (false, Kind::Hidden, "A comment gives a doubtful order")
        }
        _ => return None,
    };
    let serious = serious && order.visibility != Visibility::Cited;
    Some(Clue { serious, ..Clue::warning(order.at, kind, what, order.text) })
}
