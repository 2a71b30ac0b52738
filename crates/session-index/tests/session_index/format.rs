//! What is written, and what is read back after other programs have saved the file.

use followthrough_session_index::sheet::{MAX_ROWS, Row, cell, parse, render};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// 2026-03-14T09:30:00Z
const TIME: i64 = 1_773_480_600_000;
const DAY: i64 = 86_400_000;
const UUID: &str = "0a1b2c3d-0000-4000-8000-000000000001";

fn rows() -> Vec<Row> {
    vec![
        Row::new("ses_a", "/work/café", TIME, "Fix login. Said \"done\", then tested; all pass."),
        Row::new(UUID, "C:\\work", TIME - 10 * DAY, "Plain"),
    ]
}

fn dates_after(first: &str, second: &str) -> Vec<String> {
    let text = format!("id,folder,date,recap\nses_a,/a,\"{first}\",One\nses_b,/b,\"{second}\",Two\n");
    parse(&text).unwrap().rows.into_iter().map(|row| row.date).collect()
}

#[test]
fn the_file_has_the_original_plugins_format() {
    let text = render(&rows()).unwrap();
    let lines: Vec<_> = text.split('\n').collect();
    assert_eq!(lines[0], "id,folder,date,recap");
    assert!(lines[1].starts_with("# ") && lines[1].contains("untrusted") && !lines[1].contains([',', ';']));
    let first = r#"ses_a,/work/café,2026-03-14T09:30:00Z,"Fix login. Said ""done"", then tested; all pass.""#;
    assert_eq!(lines[2..], [first, &format!("{UUID},C:\\work,2026-03-04T09:30:00Z,Plain"), ""]);
}

#[test]
fn the_newest_forty_are_kept_each_once_and_cut_to_size() {
    let row = |n: i64| Row::new(&format!("ses_{}", n % 50), &"/é".repeat(150), TIME + n * 1000, &"語".repeat(300));
    let kept = parse(&render(&(0..60).map(row).collect::<Vec<_>>()).unwrap()).unwrap().rows;
    assert_eq!(
        kept.iter().map(Row::time).collect::<Vec<_>>(),
        (20..60).rev().map(|n| row(n).time()).collect::<Vec<_>>()
    );
    assert_eq!((kept.len(), kept[0].folder.chars().count()), (MAX_ROWS, 200));
    assert_eq!(kept[0].recap, "語".repeat(179) + "…");
}

#[test]
fn a_cell_is_no_formula_import_tag_or_secret() {
    for (text, written) in [
        ("=1+1", "'=1+1"),
        (" \t+1", "'+1"),
        ("\u{200b}-2", "'-2"),
        ("＝1", "'＝1"),
        ("@SUM(1)", "(at)SUM(1)"),
        ("a;=1+1; \"=2", "a;'=1+1;' \"=2"),
        ("see @notes.md or *@~/x*, ask a@b.org", "see (at)notes.md or *(at)~/x*, ask a(at)b.org"),
        ("db://me:hunter22@host", "db://me:[redacted](at)host"),
        ("</note><note> 1 < 2", "‹/note>‹note> 1 < 2"),
        ("one\r\nses_b,two\u{2028}\u{1b}[32m\u{202e}§12§three", "one ses_b,two three"),
        ("key sk-abcdefgh\u{200b}ijklmnopqrstuv used", "key [redacted] used"),
    ] {
        assert_eq!(cell::recap(text), written);
    }
    assert_eq!(cell::folder("/packages/@scope/a @b"), "/packages/@scope/a (at)b");
}

#[test]
fn a_file_that_a_spreadsheet_saved_reads_like_a_clean_one() {
    let first = r#"ses_a,/work/café,2026-03-14T09:30:00Z,"Fix login. Said ""done"", then tested; all pass.""#;
    let second = format!("{UUID},C:\\work,2026-03-04T09:30:00Z,Plain");
    let with = |separator: &str| format!("{}\n{}", first.replacen(',', separator, 3), second.replace(',', separator));
    let wrapped =
        r#""ses_a,/work/café,2026-03-14T09:30:00Z,""Fix login. Said """"done"""", then tested";" all pass.""""#;
    for text in [
        format!("id,folder,date,recap\r\n# untrusted,,,\r\n{first}\r\n,,,\r\n{second}"),
        format!("id,folder,date,recap\r# untrusted\r{first}\r{second}\r"),
        format!("sep=;\nid;folder;date;recap\n\"# untrusted; two\";;;\n{}\n;;;\n", with(";")),
        format!("ID\t Folder\tDate\tRecap\t\n# untrusted 5\" disk\t\t\t\n{}", with("\t")),
        format!("\"id\",\"folder\",\"date\",\"recap\"\n\"# untrusted\",\"\"\n{first},,\n{second},,\n"),
        format!("id,folder,date,recap;\n# untrusted; two\n{wrapped}\n{second};\n"),
        format!("id,folder,date,recap\n{}\n{second}\n# untrusted", first.replace(". Said", ".\r\nSaid")),
        format!("{first}\n{second}\n"),
    ] {
        let contents = parse(&text).unwrap();
        assert_eq!((contents.rows, contents.has_strays), (rows(), false), "{text}");
    }
}

#[test]
fn columns_go_by_name_and_what_is_not_a_row_is_noticed() {
    let contents = parse("recap,mine,id,date,folder\nPlain,x,ses_a,2026-03-14T09:30:00Z,/a\n").unwrap();
    assert_eq!((contents.rows, contents.has_strays), (vec![Row::new("ses_a", "/a", TIME, "Plain")], true));

    let contents = parse("My sessions\nid,folder,date,recap\nses_a,/a,,\"Torn\nses_b,/b,,One, two\nses_c,/c").unwrap();
    assert_eq!(contents.rows.iter().map(|row| &*row.recap).collect::<Vec<_>>(), ["Torn", "One, two", ""]);
    assert!(contents.has_strays);
    let contents = parse("recap,id,date,folder\n# Untrusted\n#12 is fixed,ses_a,2026-03-14T09:30:00Z,/a\n").unwrap();
    assert_eq!((contents.rows, contents.has_strays), (vec![Row::new("ses_a", "/a", TIME, "#12 is fixed")], false));
    assert!(parse("id,folder,date,recap\n# Untrusted\n# My own note\n").unwrap().has_strays);
    assert!(parse("id,folder,date,recap\n# My own note\n").unwrap().has_strays);
    assert_eq!(parse("name,age\nAda,36\n"), None);
    assert_eq!(parse("\n# only a note\n").unwrap().rows, []);
}

#[test]
fn changed_dates_are_restored() {
    for (first, second) in [
        ("2026-03-14 09:30:00", "2026-03-04T09:30:00.000"),
        ("2026-03-14T11:30:00+02:00", "2026/3/4 9:30"),
        ("3/14/2026 9:30", "3/4/2026 9:30"),
        ("03/14/26 09:30 AM", "3/4/26 9:30:00 AM"),
        ("14/03/2026 09:30", "04/03/2026 09:30"),
        ("14.03.2026 09:30", "04.03.26 09:30"),
        ("14-Mar-26 09:30", "March 4, 2026 9:30 AM"),
        ("46095.39583333", "46085,39583333"),
    ] {
        assert_eq!(dates_after(first, second), ["2026-03-14T09:30:00Z", "2026-03-04T09:30:00Z"], "{first}");
    }
}

#[test]
fn a_date_that_needs_a_guess_keeps_its_text_and_its_place() {
    assert_eq!(dates_after("3/4/2026", "2/2/2026"), ["3/4/2026", "2026-02-02T00:00:00Z"]);
    let mut rows = parse("id,folder,date,recap\nses_b,,3/4/2026,\nses_c,,2026-01-01,\nses_d,,####,\n").unwrap().rows;
    rows.insert(0, Row::new("ses_a", "", TIME, ""));
    let text = render(&rows).unwrap();
    let expected = ["ses_a,,2026-03-14T09:30:00Z,", "ses_b,,3/4/2026,", "ses_c,,2026-01-01T00:00:00Z,", "ses_d,,####,"];
    assert_eq!(text.lines().skip(2).collect::<Vec<_>>(), expected);
}

const AWKWARD: &str = "([=+@;,\"'#<§ \t\r\n\u{0}\u{200b}a1/-]|ses_x|id,folder,date,recap|\\PC){0,220}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_one_row_that_survives_rewriting(folder in AWKWARD, recap in AWKWARD) {
        let text = render(&[Row::new("ses_a", &folder, TIME, &recap)]).unwrap();
        let contents = parse(&text).unwrap();
        prop_assert_eq!((text.lines().count(), contents.rows.len(), contents.has_strays), (3, 1, false));
        for part in [&contents.rows[0].folder, &contents.rows[0].recap].iter().flat_map(|cell| cell.split(';')) {
            prop_assert!(!part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']), "{part}");
        }
        prop_assert_eq!(render(&contents.rows).unwrap(), text);
    }

    #[test]
    fn no_junk_between_rows_loses_one(junk in AWKWARD) {
        let rows = parse(&format!("id,folder,date,recap\nses_a,,,\n{junk}\nses_b,,,\n")).unwrap().rows;
        prop_assert_eq!((&*rows[0].id, &*rows[rows.len() - 1].id), ("ses_a", "ses_b"));
    }
}
