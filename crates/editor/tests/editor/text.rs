use followthrough_editor::{MAX_PLAN_BYTES, diff, read_plan};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn a_diff_has_two_lines_of_context_and_no_lines_run_together() {
    let expected = "--- original\n+++ annotated\n@@ -2,3 +2,4 @@\n b\n c\n-d\n+D\n+e\n";
    assert_eq!(diff("a\nb\nc\nd", "a\nb\nc\nD\ne"), expected);
}

#[test]
fn the_largest_plan_can_be_rewritten() {
    let plan = |word: &str| (0..MAX_PLAN_BYTES / 16).map(|line| format!("{word} {line:9}\n")).collect::<String>();
    let (before, after) = (plan("first"), plan("other"));
    assert_eq!(apply(&before, &diff(&before, &after)), after);
    let wide: Vec<u8> = format!("\u{feff}{before}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(read_plan(&wide[..]).unwrap(), before);
}

fn apply(original: &str, diff: &str) -> String {
    let (mut old, mut taken, mut new) = (original.split_inclusive('\n'), 0, String::new());
    for line in diff.split_inclusive('\n').skip(2) {
        let (mark, text) = line.split_at(1);
        if mark == "@" {
            let start: usize = line[4..].split([',', ' ']).next().unwrap().parse().unwrap();
            new.extend(old.by_ref().take(start.saturating_sub(1) - taken));
            taken = start.saturating_sub(1);
            continue;
        }
        if mark != "+" {
            assert_eq!(old.next(), Some(text));
            taken += 1;
        }
        if mark != "-" {
            new += text;
        }
    }
    new + &old.collect::<String>()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_diff_leads_from_one_text_to_the_other(before in "[-+@é \r\n\n]{0,40}", after in "[-+@é \r\n\n]{0,40}") {
        let clean = |text: &str| read_plan(text.as_bytes()).unwrap();
        prop_assert_eq!(apply(&clean(&before), &diff(&before, &after)), clean(&after));
    }

    #[test]
    fn the_form_of_a_file_makes_no_diff(text in "[aé \n]{0,40}", mark in "\u{feff}?", end in "(\r\n)?") {
        prop_assert_eq!(diff(&text, &format!("{mark}{}{end}", text.replace('\n', "\r\n"))), "");
    }
}
