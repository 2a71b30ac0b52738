use std::collections::HashMap;
use std::path::Path;

use followthrough_runtime::mail::{self, Address, Claim, Content, Letter, Mailbox, Scope, Status};
use followthrough_runtime::store::Store;
use followthrough_runtime::{Environment, Reply, Speaker};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

const HOST: &str = "host";
const LIFETIME: i64 = 1000;

struct Office {
    environment: Environment,
    store: Store,
    _folder: TempDir,
}

impl Office {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let environment = Environment::new([("XDG_STATE_HOME".into(), folder.path().to_str().unwrap().into())]);
        Self { store: Store::new(environment.state_directory()), environment, _folder: folder }
    }

    fn open(&self, directory: &str, scope: Scope) -> Mailbox {
        Mailbox::open(&self.environment, &self.store, HOST, Path::new(directory), scope).unwrap()
    }

    fn post(&self, letter: &Letter) -> bool {
        mail::post(&self.store, letter, 0).unwrap()
    }

    fn status(&self, key: &str, now: i64) -> Status {
        mail::status(&self.environment, &self.store, key, now).unwrap().unwrap()
    }

    fn claim(&self, mailbox: &Mailbox, now: i64) -> Option<Claim> {
        mailbox.claim(&self.store, now, |_| true).unwrap()
    }

    fn is_reachable(&self, letter: &Letter) -> bool {
        mail::is_reachable(&self.environment, &self.store, &letter.address).unwrap()
    }
}

fn prompt(key: &str, directory: &str, session: &str) -> Letter {
    let address = Address { host: HOST.into(), directory: directory.into(), session: session.into() };
    let content = Content::Prompt { text: key.into(), speaker: Speaker::default() };
    Letter { key: key.into(), address, expires_at: LIFETIME, content }
}

fn reply(key: &str, inquiry: &str) -> Letter {
    Letter { content: Content::Reply { inquiry: inquiry.into(), reply: Reply::Allow }, ..prompt(key, "/a", "s") }
}

#[test]
fn a_headless_run_keeps_its_session_from_others_until_it_ends() {
    let (office, letter) = (Office::new(), prompt("k", "/a", "s"));
    assert!(!mail::is_any_host_open(&office.environment));
    let (terminal, run) = (office.open("/a", Scope::Project), office.open("/a", Scope::Replies));
    run.adopt(&office.store, "s").unwrap();
    office.post(&letter);
    assert_eq!((office.is_reachable(&letter), office.claim(&terminal, 0), office.claim(&run, 0)), (false, None, None));
    drop(run);
    assert!(office.is_reachable(&letter) && mail::is_any_host_open(&office.environment));
    assert_eq!(office.claim(&terminal, 0), Some(Claim { letter, is_repeat: false }));
}

#[test]
fn a_reply_goes_only_to_whoever_holds_its_inquiry() {
    let office = Office::new();
    let bystander = office.open("/a", Scope::Project);
    let dialog = office.open("/a", Scope::Inquiry { session: "s".into(), id: "open".into() });
    for letter in [prompt("words", "/a", "s"), reply("stale", "gone"), reply("fresh", "open")] {
        office.post(&letter);
    }
    assert_eq!((office.status("stale", 0), office.status("fresh", 0)), (Status::AlreadySettled, Status::Waiting));
    assert_eq!(office.claim(&bystander, 0).unwrap().letter.key, "words");
    assert_eq!(office.claim(&bystander, 0), None);
    assert_eq!(office.claim(&dialog, 0).unwrap().letter.key, "fresh");
}

#[test]
fn expiry_spares_a_letter_in_hand_and_admits_doubt_after_a_crash() {
    let office = Office::new();
    let mailbox = office.open("/a", Scope::Project);
    assert!(office.post(&prompt("taken", "/a", "s")) && office.post(&prompt("left", "/a", "s")));
    office.claim(&mailbox, 0).unwrap();
    assert_eq!(office.status("taken", LIFETIME), Status::Waiting);
    assert!(matches!(office.status("left", LIFETIME), Status::Failed(cause) if cause.contains("expired")));
    drop(mailbox);
    assert!(
        matches!(office.status("taken", LIFETIME), Status::Failed(cause) if cause.contains("may not have arrived"))
    );
}

#[test]
fn an_empty_or_oversized_prompt_is_refused() {
    let office = Office::new();
    for (text, fault) in [(" \n".to_owned(), "empty"), ("x".repeat(256 << 10), "over 256 kB")] {
        let letter =
            Letter { content: Content::Prompt { text, speaker: Speaker::default() }, ..prompt("k", "/a", "s") };
        assert!(mail::post(&office.store, &letter, 0).unwrap_err().to_string().contains(fault));
    }
    assert_eq!(mail::status(&office.environment, &office.store, "k", 0).unwrap(), None);
}

/// The directory of each session, and of each host.
const DIRECTORIES: [&str; 3] = ["/a", "/a", "/b"];

/// A host with its claims, and whether each has been sent.
type Running = (Mailbox, Vec<(Claim, bool)>);

/// Hosts whose every step is a move of the test's, so that one can die between any two.
struct World {
    office: Office,
    hosts: [Option<Running>; 3],
    homes: HashMap<String, usize>,
    sessions: HashMap<String, Vec<String>>,
    now: i64,
}

impl World {
    fn claim(&mut self, index: usize) {
        let (mailbox, claims) =
            self.hosts[index].get_or_insert_with(|| (self.office.open(DIRECTORIES[index], Scope::Project), Vec::new()));
        let Some(claim) = self.office.claim(mailbox, self.now) else { return };
        assert_eq!(claim.letter.address.directory, Path::new(DIRECTORIES[index]));
        assert!(self.homes.get(&claim.letter.address.session).is_none_or(|home| *home == index));
        assert!(claim.letter.expires_at > self.now);
        claims.push((claim, false));
    }

    fn advance(&mut self, index: usize) {
        let Some((mailbox, claims)) = &mut self.hosts[index] else { return };
        match claims.pop() {
            Some((claim, true)) => mailbox.finish(&self.office.store, &claim, &Status::Delivered).unwrap(),
            Some((claim, false)) => {
                let session = self.sessions.entry(claim.letter.address.session.clone()).or_default();
                if !(claim.is_repeat && session.contains(&claim.letter.key)) {
                    session.push(claim.letter.key.clone());
                }
                claims.push((claim, true));
            }
            None => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_crash_loses_doubles_reorders_or_misroutes_a_letter(moves in prop::collection::vec((0..14_u8, 0..3_usize), 1..120)) {
        let (hosts, homes, sessions) = Default::default();
        let (mut world, mut posted) = (World { office: Office::new(), hosts, homes, sessions, now: 0 }, Vec::new());
        for (step, (choice, index)) in moves.into_iter().enumerate() {
            match choice {
                0..=2 => {
                    let letter = prompt(&format!("{step:03}"), DIRECTORIES[index], &index.to_string());
                    posted.push(Letter { expires_at: world.now + LIFETIME, ..letter });
                    prop_assert!(world.office.post(posted.last().unwrap()));
                }
                3 => prop_assert!(posted.get(step % posted.len().max(1)).is_none_or(|letter| !world.office.post(letter))),
                4..=6 => world.claim(index),
                7..=9 => world.advance(index),
                10 | 11 => {
                    world.hosts[index] = None;
                    world.homes.retain(|_, home| *home != index);
                }
                12 => if let Some((mailbox, _)) = &world.hosts[index] {
                    let session = if index == 2 { 2 } else { step % 2 }.to_string();
                    mailbox.adopt(&world.office.store, &session).unwrap();
                    world.homes.insert(session, index);
                },
                _ => world.now += LIFETIME / 5,
            }
        }
        for index in (0..3).cycle().take(3 * (posted.len() + 3)) {
            world.claim(index);
            (0..6).for_each(|_| world.advance(index));
        }
        prop_assert!(world.sessions.values().all(|keys| keys.is_sorted_by(|one, next| one < next)));
        for Letter { key, address, expires_at, .. } in &posted {
            let has_arrived = world.sessions.get(&address.session).is_some_and(|keys| keys.contains(key));
            match world.office.status(key, world.now) {
                Status::Failed(cause) => prop_assert!(*expires_at <= world.now && (!has_arrived || cause.contains("may not"))),
                status => prop_assert_eq!((status, has_arrived), (Status::Delivered, true)),
            }
        }
    }
}

#[test]
fn a_reminder_neither_holds_up_a_prompt_nor_goes_beside_one() {
    let office = Office::new();
    let mailbox = office.open("/a", Scope::Project);
    let content = Content::Reminder { text: "Check.".into(), speaker: Speaker::default() };
    office.post(&Letter { content, ..prompt("reminder", "/a", "s") });
    office.post(&prompt("typed", "/a", "s"));
    let first = office.claim(&mailbox, 0).unwrap();
    mailbox.admit_reminders(&office.store).unwrap();
    assert_eq!((first.letter.key.as_str(), office.claim(&mailbox, 0)), ("typed", None));
    mailbox.finish(&office.store, &first, &Status::Delivered).unwrap();
    assert_eq!(office.claim(&mailbox, 0).unwrap().letter.key, "reminder");
}
