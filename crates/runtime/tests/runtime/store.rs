use std::fs::{self, File};
use std::time::UNIX_EPOCH;

use followthrough_runtime::files;
use followthrough_runtime::store::{HiddenSession, Store};
use pollster::block_on;
use serde_json::json;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, query, query_as, raw_sql};

use crate::rig::{Home, REQUEST, Rig, false_claim};

#[test]
fn connections_that_race_to_create_the_database_share_claims_and_the_cap() {
    let home = Home::new();
    let contend = || {
        let store = Store::new(home.path("state"));
        let claims =
            (0..20).filter(|stop| store.claim_stop("session", &stop.to_string(), "request", 0).unwrap()).count();
        (claims, (0..20).filter(|_| store.reserve_model_call(0, 50).unwrap()).count())
    };
    let totals = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6).map(|_| scope.spawn(contend)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
    });
    assert_eq!(totals, (20, 50));
}

#[test]
fn a_database_from_a_newer_release_is_used_as_it_is() {
    let home = Home::new();
    let store = Store::new(home.path("state"));
    store.set_off("old", true).unwrap();
    store.close();
    let mut newer = block_on(SqliteConnectOptions::new().filename(store.path()).connect()).unwrap();
    let migration = "ALTER TABLE sessions ADD COLUMN muted INTEGER; CREATE TABLE later (id); PRAGMA user_version = 99;
        INSERT INTO verdicts (session_id, stop_id, request_id, created_at, record) VALUES ('old', 's', 'r', 0, '{\"new\": 1}')";
    block_on(raw_sql(migration).execute(&mut newer)).unwrap();
    store.set_off("new'; DROP TABLE sessions; --", true).unwrap();
    assert!(store.is_off("old").unwrap());
    assert_eq!(store.recent_records("old").unwrap(), []);
}

#[test]
fn a_hidden_session_is_no_orphan_while_its_owner_may_be_using_it() {
    let home = Home::new();
    let (store, project) = (Store::new(home.path("state")), home.path("project"));
    let hidden = HiddenSession { title: "ours".into(), parent_id: "parent".into() };
    store.note_hidden_session(&hidden, &project, 0).unwrap();
    assert_eq!(store.orphaned_hidden_sessions(&project, 1000).unwrap(), []);
    assert_eq!(store.orphaned_hidden_sessions(&home.path("other"), i64::MAX).unwrap(), []);
    assert_eq!(store.orphaned_hidden_sessions(&project, i64::MAX).unwrap(), [hidden]);
}

/// Adds keepsakes as that many other sessions would.
fn crowd(store: &Store, kind: &str, sessions: u32, bytes: u32) {
    let insert = query(
        "WITH RECURSIVE number(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM number WHERE n < ?)
         INSERT INTO keepsakes SELECT 'other-' || n, ?, 1, printf('%.*c', ?, '1') FROM number",
    );
    store.write(insert.bind(sessions).bind(kind).bind(bytes)).unwrap();
    (0..64).for_each(|index| store.keep(&format!("{kind}-{index}"), "mark", &true, 2).unwrap());
}

#[test]
fn keepsakes_are_bounded_and_a_crowd_evicts_neither_a_live_mark_nor_a_choice() {
    let home = Home::new();
    let store = Store::new(home.path("state"));
    let count = |kind| store.row(query_as("SELECT count(*) FROM keepsakes WHERE kind = ?").bind(kind)).unwrap();
    let mark = || store.keepsake::<bool>("live", "in_turn").unwrap();
    store.set_off("live", true).unwrap();
    store.keep("live", "in_turn", &true, 0).unwrap();
    crowd(&store, "note", 1000, 100);
    crowd(&store, "journal", 40, 1 << 20);
    assert_eq!((mark(), count("note"), count("journal")), (Some(true), Some((1000,)), Some((33,))));

    crowd(&store, "flood", 6000, 100);
    assert_eq!((mark(), count("note"), count("journal")), (None, Some((0,)), Some((33,))));
    assert!(count("flood") < Some((5000,)) && store.is_off("live").unwrap());
    assert!(fs::metadata(home.path("state/state.db-wal")).unwrap().len() <= 5 << 20);
}

#[test]
fn a_full_disk_is_told_once_for_each_request_and_judging_resumes() {
    let rig = Rig::new(json!({}));
    let store = &rig.runtime.workspace.store;
    // Each claim needs new pages, and the file may not grow.
    let trigger =
        "CREATE TRIGGER bulk AFTER INSERT ON verdicts BEGIN INSERT INTO settings VALUES (new.id, zeroblob(99999)); END";
    for statement in [trigger, "PRAGMA max_page_count = 1"] {
        store.write(query(statement)).unwrap();
    }
    for request in 1..=2 {
        rig.work(false_claim(1));
        rig.work(false_claim(2));
        assert_eq!(
            (rig.toasts().matches("The disk is full").count(), rig.toasts().lines().count()),
            (request, request)
        );
        rig.say(REQUEST);
    }
    store.write(query("PRAGMA max_page_count = 9999")).unwrap();
    rig.work(false_claim(3));
    assert_eq!(rig.prompts(), 1);
}

#[test]
fn what_a_killed_writer_left_goes_at_a_later_write() {
    let home = Home::new();
    let path = home.path("project/notes.json");
    let [old, fresh] = [(); 2].map(|()| files::draft(&path, b"half").unwrap().keep().unwrap().1);
    for file in [&old, &home.path("project/package.json")] {
        File::options().write(true).open(file).unwrap().set_modified(UNIX_EPOCH).unwrap();
    }
    files::replace(&path, "whole").unwrap();
    assert_eq!([old, fresh, home.path("project/package.json")].map(|file| file.exists()), [false, true, true]);
    assert!(files::create(&path, b"other").is_err());
    assert_eq!(fs::read_to_string(path).unwrap(), "whole");
}
