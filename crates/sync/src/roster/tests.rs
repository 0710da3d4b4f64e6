use baton_log::{Body, Signer};

use super::*;
use crate::SecretKey;

#[derive(Clone)]
struct Peer {
    seed: [u8; 32],
    secret_key: SecretKey,
    sequence: u64,
    roster: Roster,
}

impl Peer {
    fn new(roster: Roster, invite: Option<&SecretKey>) -> Self {
        let secret_key = SecretKey::generate();
        let seed = *blake3::hash(secret_key.recipient().as_bytes()).as_bytes();
        let mut peer = Self { seed, secret_key: secret_key.clone(), sequence: 0, roster };
        peer.write(Act::admit(
            peer.writer(),
            secret_key.public_key(),
            "peer".into(),
            invite.unwrap_or(&secret_key),
        ));
        peer
    }

    fn founder() -> Self {
        let mut founder = Self::new(Roster::default(), None);
        founder.rekey();
        founder
    }

    fn writer(&self) -> WriterId {
        Signer::from_seed(self.seed, Id::NONE).id()
    }

    fn header(&self, sequence: u64, body: &Body) -> Header {
        Header {
            format: 1,
            writer: self.writer(),
            sequence,
            previous: [0; 32],
            unix_ms: 10,
            kind: KIND.into(),
            workspace: Id::NONE,
            subject: Id::NONE,
            parents: Vec::new(),
            agent: Id::NONE,
            agent_key: Id::NONE,
            commitment: body.commitment(),
        }
    }

    fn write(&mut self, act: Act) {
        self.sequence += 1;
        let body = Body::new(serde_json::to_string(&act).unwrap());
        let signer = Signer::from_seed(self.seed, Id::NONE);
        let entry = Entry::sign(self.header(self.sequence, &body), body, &signer);
        self.roster.merge(self.writer(), vec![entry]);
    }

    fn invite(&mut self, expires_ms: Option<i64>) -> SecretKey {
        let invite = SecretKey::generate();
        self.write(Act::Invite { public_key: invite.public_key(), expires_ms });
        invite
    }

    fn pair(&mut self) -> Self {
        let invite = self.invite(Some(20));
        let peer = Self::new(self.roster.clone(), Some(&invite));
        self.hear(&peer);
        peer
    }

    fn remove(&mut self, other: &Self, last: u64) {
        let last = [(other.writer(), last)].into();
        self.write(Act::Remove { device: other.secret_key.public_key().id(), last });
    }

    fn rekey(&mut self) {
        self.write(self.roster.next_key(SecretKey::generate().recipient()));
    }

    fn hear(&mut self, other: &Self) {
        self.roster.merge(other.writer(), other.roster.entries().to_vec());
    }

    fn sees(&self, other: &Self) -> Standing {
        self.roster.standing(&other.writer().fingerprint())
    }
}

#[test]
fn only_an_open_invite_admits_and_only_once() {
    let mut a = Peer::founder();
    let (invite, expired) = (a.invite(Some(20)), a.invite(Some(5)));
    let [first, second, late, guess] = [&invite, &invite, &expired, &SecretKey::generate()]
        .map(|code| Peer::new(a.roster.clone(), Some(code)));
    let outsider = Peer::founder();
    let peers = [&first, &second, &late, &guess, &outsider];
    peers.iter().for_each(|peer| a.hear(peer));
    use Standing::{Member, Removed, Unknown};
    assert_eq!(peers.map(|peer| a.sees(peer)), [Member, Removed, Unknown, Unknown, Unknown]);
    assert_eq!(a.roster.intruders(), [second.secret_key.public_key().id()]);
    assert_eq!(a.roster.key(), None);
    assert_eq!(a.roster.readers(10).len(), 2);
}

#[test]
fn what_a_removed_device_did_later_is_dropped_whichever_is_heard_first() {
    let mut a = Peer::founder();
    let (mut stolen, mut c) = (a.pair(), a.pair());
    a.remove(&stolen, 1);
    let accomplice = stolen.pair();
    c.hear(&accomplice);
    assert_eq!(c.sees(&accomplice), Standing::Member);
    c.hear(&a);
    a.hear(&accomplice);
    for peer in [&a, &c] {
        assert_eq!(peer.sees(&accomplice), Standing::Unknown);
        assert!(!peer.roster.readers(10).contains(&stolen.secret_key.recipient()));
    }
}

#[test]
fn a_removed_device_removes_nobody_but_the_one_that_removed_it() {
    let mut a = Peer::founder();
    let (mut b, mut c) = (a.pair(), a.pair());
    b.hear(&a);
    a.remove(&b, 1);
    b.remove(&c, 1);
    b.remove(&a, 4);
    c.hear(&a);
    c.hear(&b);
    assert_eq!(
        [&a, &b, &c].map(|peer| c.sees(peer)),
        [Standing::Removed, Standing::Removed, Standing::Member]
    );
}

#[test]
fn two_removals_at_once_leave_no_key_that_is_safe() {
    let mut a = Peer::founder();
    let (mut b, x, y) = (a.pair(), a.pair(), a.pair());
    b.hear(&a);
    a.remove(&x, 1);
    a.rekey();
    b.remove(&y, 1);
    b.rekey();
    assert!(a.roster.key().is_some());
    a.hear(&b);
    assert_eq!(a.roster.key(), None);
    a.rekey();
    b.hear(&a);
    assert!(b.roster.key().is_some() && b.roster.key() == a.roster.key());
}

#[test]
fn later_entries_are_held_until_accepted_and_a_saved_roster_says_the_same() {
    let mut a = Peer::founder();
    let b = a.pair();
    a.remove(&b, 3);
    a.write(Act::Accept { last: [(b.writer(), 5)].into() });
    let saved: Roster = serde_json::from_value(serde_json::json!(a.roster)).unwrap();
    let held =
        [3, 5, 6].map(|sequence| saved.holds(&b.header(sequence, &Body::new(String::new()))));
    assert_eq!(held, [false, false, true]);
}

#[test]
fn a_recovery_code_admits_again_and_again_until_there_is_a_new_one() {
    let mut a = Peer::founder();
    let recovery = a.invite(None);
    let [b, c, d] = [(); 3].map(|()| Peer::new(a.roster.clone(), Some(&recovery)));
    a.hear(&b);
    a.hear(&c);
    a.invite(None);
    a.hear(&d);
    assert_eq!([&b, &c, &d].map(|peer| a.sees(peer) == Standing::Member), [true, true, false]);
}
