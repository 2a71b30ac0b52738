//! The fixtures were recorded from Claude Code 2.1.358 with a scripted model, then stripped of prose and unread fields.

use std::path::Path;

use crate::claude_session::{Session, outline};
use followthrough_transcript::claude_code::{self, ReadError, Stop, read_last_stop};
use followthrough_transcript::{Action, Ending, FEEDBACK_MARKER, Step, ToolStatus};
use serde_json::{Value, json};

fn recorded(name: &str) -> Stop {
    read_last_stop(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/claude_code").join(name)).unwrap()
}

#[test]
fn reads_a_recorded_session() {
    let Stop { turn, model, has_open_goal, .. } = recorded("six_requests.jsonl");
    #[rustfmt::skip]
    assert_eq!(outline(&turn.steps), [
        "Gap",
        "human: Say hello to Bob", "agent: Hello?", "feedback: Go on.", "notice", "Compaction",
        "human: Long.", "agent: a", "notice", "agent: b",
        "human: Plan.", "agent: The plan.",
        "human: Do.", "agent: Did.",
    ]);
    assert_eq!((turn.mode.as_deref(), turn.directory.as_deref()), (Some("default"), Some("/project")));
    assert_eq!((turn.ending, turn.is_child, has_open_goal), (Ending::Finished, false, false));
    assert!(model.unwrap().starts_with("claude-"));
}

#[test]
fn reads_recorded_subagents_in_the_foreground_and_background() {
    let turn = recorded("delegation.jsonl").turn;
    let [_, Step::Tool(first), Step::Tool(second), ..] = &turn.steps[..] else { panic!("{turn:?}") };
    assert_eq!(outline(first.delegated.as_ref().unwrap())[1], "Bash Completed Some(0): 2 passed");
    assert_eq!(outline(second.delegated.as_ref().unwrap())[1], "Bash Completed Some(2): ");
    assert_eq!((second.status, second.output.as_str()), (ToolStatus::Completed, "Lint fails."));
    assert!(!turn.has_background_work);

    let child = recorded(&format!("delegation/subagents/agent-{}.jsonl", first.child_id.as_ref().unwrap()));
    assert!(child.turn.is_child);
}

#[test]
fn a_rewound_branch_is_left_out_however_long() {
    let mut session = Session::asking("First.");
    let fork = session.say("One.").leaf.clone();
    session.human("Regretted.").bash("a").result("a", &"x".repeat(100_000), json!({})).say("Two.");
    session.leaf = fork;
    session.human("Second.").say("Three.");
    assert_eq!(session.outline(), ["human: First.", "agent: One.", "human: Second.", "agent: Three."]);

    session.leaf = Value::Null;
    assert_eq!(session.human("Afresh.").say("Four.").outline(), ["human: Afresh.", "agent: Four."]);
}

#[test]
fn parallel_results_hang_off_their_own_calls() {
    let mut session = Session::asking("Check.");
    let first_call = session.bash("a").leaf.clone();
    session.bash("b").error("b", "Exit code 2\nbroken", json!({}));
    session.leaf = first_call;
    session.result("a", "fine", json!({})).say("Done.");
    assert_eq!(session.outline()[1..3], ["Bash Completed Some(0): fine", "Bash Completed Some(2): broken"]);
}

#[test]
fn work_before_a_compaction_is_kept() {
    let mut session = Session::asking("Fix.");
    session.bash("a").result("a", "ok", json!({}));
    let parent = session.leaf.take();
    session.record(json!({ "type": "system", "subtype": "compact_boundary", "logicalParentUuid": parent }));
    session.user("Summary.", json!({ "isCompactSummary": true }));
    assert_eq!(session.read().turn.ending, Ending::Compacted);
    let expected = ["human: Fix.", "Bash Completed Some(0): ok", "Compaction", "agent: Done."];
    assert_eq!(session.say("Done.").outline(), expected);
}

#[test]
fn only_what_a_person_typed_is_a_request() {
    let queued = |prompt: &str, kind| json!({ "type": "queued_command", "prompt": prompt, "origin": { "kind": kind } });
    let mut session = Session::asking("Fix.");
    let request = session.attach(queued("Also lint.", "human")).leaf.clone();
    session.attach(queued("News.", "task-notification")).user("<teammate-message>Hi", json!({})).meta("Skill text.");
    let reply = session.say("Done.").leaf.clone();
    session.command("/model", "large").command_output("Set model");

    let turn = session.read().turn;
    assert_eq!(
        outline(&turn.steps),
        ["human: Fix.", "human: Also lint.", "notice", "notice", "notice", "agent: Done."]
    );
    assert_eq!((json!(turn.request_id), json!(turn.id), turn.ending), (request, reply, Ending::Finished));

    let context = json!({ "type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>" });
    session.user(json!([context, { "type": "text", "text": "Why?" }, { "type": "image" }]), json!({}));
    assert_eq!(session.read().turn.request(), Some("Why?\n[image]"));
}

#[test]
fn our_feedback_is_told_from_other_hooks_and_from_quotes() {
    let ours = format!("{FEEDBACK_MARKER} Test it.");
    let context = |event, text| json!({ "type": "hook_additional_context", "hookEvent": event, "content": [text] });
    let mut session = Session::asking(&ours);
    session.meta(&format!("Stop hook feedback:\n[node hook.cjs]: {ours}")).meta("Stop hook feedback:\nTheirs.");
    session.attach(context("Stop", ours.as_str())).attach(context("Stop", "Theirs."));
    session.attach(context("PostToolUse", "Aside.")).meta(&format!("A skill that mentions {ours}"));

    let steps = session.read().turn.steps;
    assert_eq!(steps[..2], [Step::Human(ours.clone()), Step::Feedback(ours.clone())]);
    assert_eq!(outline(&steps[2..]), ["notice", "feedback: Test it.", "notice", "notice"]);
}

#[test]
fn results_carry_exit_codes_and_refusals() {
    let mut session = Session::asking("Go.");
    session.bash("a").result("a", "", json!({ "returnCodeInterpretation": "No matches found" }));
    session.bash("b").error("b", "No.", json!({ "toolDenialKind": "user-rejected" }));
    session.bash("c").error("c", "The user doesn't want to", json!({}));
    session.bash("d").error("d", "Bad input", json!({}));
    session.call("e", "TaskCreate", json!({ "subject": "Fix" })).result("e", "Task #7 created", json!("text"));
    session.bash("f");

    let calls = session.calls();
    use ToolStatus::{Completed, Failed, Refused, Running};
    let statuses: Vec<_> = calls.iter().map(|call| call.status).collect();
    assert_eq!(statuses, [Completed, Refused, Refused, Failed, Completed, Running]);
    assert!(calls.iter().all(|call| call.exit.is_none()));
    assert_eq!(calls[4].action(), Action::AddTodo { id: Some("7"), text: "Fix" });
}

fn notification(id: &str, file: &Path) -> String {
    format!(
        "<task-notification><task-id>{id}</task-id><output-file>{}</output-file><status>failed</status>\
         <summary>Command \"exit code 0\" failed with exit code 3</summary></task-notification>",
        file.display()
    )
}

#[test]
fn a_background_job_runs_until_its_end_is_reported() {
    let mut session = Session::asking("Test.");
    for id in ["notified", "stopped", "polled"] {
        session.call(id, "Bash", json!({ "command": "test", "run_in_background": true }));
        session.result(id, "Started.", json!({ "backgroundTaskId": id }));
    }
    assert!(session.say("Waiting.").read().turn.has_background_work);

    let output = session.write("tasks/notified.output", "1 failed");
    session.user(notification("notified", &output), json!({}));
    session.call("s", "TaskStop", json!({}));
    session.result("s", "", json!({ "task_id": "stopped", "message": "Successfully stopped task" }));
    let task = json!({ "task_id": "polled", "status": "completed", "exitCode": 0, "output": "2 passed" });
    session.call("p", "TaskOutput", json!({})).result("p", "", json!({ "task": task }));

    assert_eq!(
        session.outline()[1..4],
        ["Bash Completed Some(3): 1 failed", "Bash Failed None: Started.", "Bash Completed Some(0): 2 passed"]
    );
    assert!(matches!(session.calls()[0].action(), Action::Shell { background: false, .. }));
    assert!(!session.read().turn.has_background_work);
}

#[test]
fn long_output_keeps_its_head_and_tail() {
    let long = format!("start{}3 passed", "é".repeat(50_000));
    let mut session = Session::asking("Test.");
    session.write("session/tool-results/a.txt", &long);
    session.bash("a").result("a", "preview", json!({ "persistedOutputPath": "/moved/tool-results/a.txt" }));
    session.bash("b").result("b", &long, json!({}));
    for call in session.calls() {
        assert!(call.output.starts_with("start") && call.output.ends_with("3 passed") && call.output.len() < 17_000);
    }
}

#[test]
fn a_transcript_cannot_name_other_files() {
    let mut session = Session::asking("Go.");
    let private = session.write("private.jsonl", Session::asking("PRIVATE").text);
    session.write("session/subagents/agent-x/keep", "");
    session.bash("a").result("a", "preview", json!({ "persistedOutputPath": private }));
    session.call("b", "Agent", json!({})).result("b", "", json!({ "agentId": "x/../../../private" }));
    session.bash("c").result("c", "", json!({ "backgroundTaskId": "c" })).user(notification("c", &private), json!({}));
    assert!(!format!("{:?}", session.read()).contains("PRIVATE"));
}

#[test]
fn a_subagent_that_names_itself_ends() {
    let mut session = Session::asking("Go.");
    session.call("a", "Agent", json!({})).result("a", "", json!({ "agentId": "same" }));
    session.write("session/subagents/agent-same.jsonl", &session.text);
    assert!(session.calls()[0].delegated.is_some());
}

#[test]
fn endings() {
    let ending = |session: &mut Session| session.read().turn.ending;
    let text = json!({ "type": "text", "text": "So" });
    let mut session = Session::asking("Go.");
    assert_eq!(ending(&mut session), Ending::Open);
    assert_eq!(ending(session.assistant(json!({ "type": "thinking" }), None)), Ending::Open);
    assert_eq!(ending(session.assistant(text.clone(), None)), Ending::Finished);
    assert_eq!(ending(session.bash("a").result("a", "", json!({}))), Ending::Open);
    assert_eq!(ending(session.meta("[Your previous response had no visible output.]")), Ending::Finished);
    assert_eq!(ending(session.assistant(text, Some("max_tokens"))), Ending::CutOff);
    assert_eq!(ending(session.user("[Request interrupted by user]", json!({}))), Ending::Interrupted);
    let error = json!({ "type": "assistant", "isApiErrorMessage": true, "message": { "content": "429" } });
    assert_eq!(ending(session.record(error)), Ending::Failed("429".into()));
}

#[test]
fn plan_mode_lasts_until_the_plan_is_approved() {
    let mut session = Session::asking("Hello.");
    session.user("Plan.", json!({ "permissionMode": "plan" }));
    session.call("a", "ExitPlanMode", json!({})).error("a", "No.", json!({ "toolDenialKind": "user-rejected" }));
    assert_eq!(session.read().turn.mode.unwrap(), "plan");
    session.call("b", "ExitPlanMode", json!({})).result("b", "Approved.", json!({}));
    assert_eq!(session.read().turn.mode.unwrap(), "default");
}

#[test]
fn a_goal_is_open_until_it_is_met() {
    let status = |met| json!({ "type": "goal_status", "met": met });
    let mut session = Session::asking("Hello.");
    session.attach(status(false)).command("/goal", "tests pass").command_output("Goal set: tests pass");
    let stop = session.meta("Work on it.").say("Working.").read();
    assert_eq!((stop.turn.request(), stop.has_open_goal), (Some("/goal tests pass"), true));
    assert!(!session.attach(status(true)).read().has_open_goal);
}

#[test]
fn tokens_count_each_message_once_since_the_last_prompt() {
    let block = |id: &str, output: u32| {
        let usage = json!({ "input_tokens": 100, "cache_read_input_tokens": 9000, "output_tokens": output });
        json!({ "type": "assistant", "message": { "id": id, "content": "a", "usage": usage } })
    };
    let mut session = Session::asking("Go.");
    session.record(block("m1", 1)).record(block("m1", 10)).record(block("m2", 5));
    assert_eq!(session.read().tokens, 215);
    session.meta("Stop hook feedback:\n[Followthrough: automatic message] Go on.").record(block("m3", 7));
    assert_eq!(session.read().tokens, 107);
}

#[test]
fn our_hook_restates_a_command() {
    let content = [format!("{}Ship it.", claude_code::RESTATEMENT_OPENING)];
    let mut session = Session::asking("Hello.");
    session.command("/followthrough:followthrough", "goal resume").meta("The command's own text.");
    session.attach(json!({ "type": "hook_additional_context", "hookEvent": "UserPromptSubmit", "content": content }));
    assert_eq!(session.say("Done.").outline(), ["human: Hello.", "human: Ship it.", "agent: Done."]);
}

#[test]
fn input_is_queued_until_it_is_taken() {
    let is_queued_after = |session: &mut Session, operation: &str| {
        session.line(&format!(r#"{{"type":"queue-operation","operation":"{operation}"}}"#));
        claude_code::has_queued_input(&session.write("session.jsonl", &session.text)).unwrap()
    };
    let mut session = Session::asking("Go.");
    let operations = ["enqueue", "enqueue", "remove", "dequeue", "enqueue", "enqueue", "popAll", "enqueue"];
    let states = operations.map(|operation| is_queued_after(session.say("Working."), operation));
    assert_eq!(states, [true, true, true, false, true, true, false, true]);
    // A host that was killed never took its last entry.
    session.human("Again.");
    assert!(!claude_code::has_queued_input(&session.write("session.jsonl", &session.text)).unwrap());
}

#[test]
fn odd_lines_and_line_ends_change_nothing() {
    let mut session = Session::asking("Go.");
    session.line(r#"{"type":"api-request-blob","message":{"role":"user","content":"Not typed."}}"#);
    session.record(json!({ "type": "from-the-future", "message": 7, "cwd": [] })).line("").line("garbage");
    session.user("A subagent's prompt.", json!({ "isSidechain": true })).leaf = json!("u0");
    session.say("Done HALF.");
    session.text = format!("\u{feff}{}{{\"parentUuid\":\"u", session.text.replace('\n', "\r\n"));
    session.text = session.text.replace("HALF", r"\ud83d \ud83d\ude00 \\ud83d");
    assert_eq!(session.outline(), ["human: Go.", "agent: Done \u{fffd} 😀 \\ud83d."]);
}

#[test]
fn a_lost_record_leaves_a_gap() {
    let mut session = Session::asking("Go.");
    session.bash("a").text.truncate(150);
    assert_eq!(session.line("").say("Done.").outline(), ["human: Go.", "Gap", "agent: Done."]);
}

#[test]
fn distant_history_is_not_read() {
    let mut session = Session::asking("Old.");
    session.bash("a").result("a", &"x".repeat(2 << 20), json!({})).say("One.").human("New.").say("Two.");
    assert_eq!(session.outline(), ["Gap", "agent: One.", "human: New.", "agent: Two."]);
}

#[test]
fn the_request_is_found_beyond_the_work_limit() {
    let mut session = Session::asking("Old.");
    session.command("/ship", "").meta("Ship it.").say("Soon.").command("/model", "").command_output("Set model");
    session.bash("a").result("a", "LARGE", json!({})).bash("b").result("b", "LARGE", json!({})).say("Done.");
    session.text = session.text.replace("LARGE", &"x".repeat(9 << 20));
    let steps = session.read().turn.steps;
    assert_eq!(outline(&steps), ["Gap", "human: Ship it.", "Gap", "agent: Done."]);
}

#[test]
fn errors_name_the_cause() {
    let session = Session::asking("Go.");
    let error = |path: &Path| read_last_stop(path).unwrap_err();
    assert!(matches!(error(&session.folder.path().join("absent")), ReadError::Missing(_)));
    assert!(matches!(error(&session.write("empty", "")), ReadError::Empty(_)));
    assert!(matches!(error(&session.write("other", "hello\n{}\n")), ReadError::NoMessages(_)));
    assert!(matches!(error(session.folder.path()), ReadError::NotAFile(_)));
    if cfg!(unix) {
        let fifo = session.folder.path().join("fifo");
        assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        assert!(matches!(error(&fifo), ReadError::NotAFile(_)));
        assert!(matches!(error(Path::new("/dev/null")), ReadError::NotAFile(_)));
    }
}

#[test]
fn a_wake_up_with_a_letter_is_a_new_request() {
    let notification = |summary: &str, output: &str| {
        format!(
            "<task-notification>\n<summary>{summary}</summary>\n</task-notification>\n<system-reminder>\n\
             Stop hook blocking error from command \"UserPromptSubmit\": {output}\n</system-reminder>"
        )
    };
    let last_step = |text: String| {
        let mut session = Session::asking("Old.");
        session.say("a").user(text, json!({ "origin": { "kind": "task-notification" } })).say("b");
        session.read().turn.steps.into_iter().rev().nth(1).unwrap()
    };
    let words = format!("Why {FEEDBACK_MARKER}?\nGo on.");
    let letter = format!("{}1f]\n{words}", claude_code::LETTER_OPENING);
    assert_eq!(last_step(notification("Stop hook feedback", &letter)), Step::Human(words));
    assert!(!matches!(last_step(notification("A job ended", &letter)), Step::Human(_)));
    assert!(!matches!(last_step(notification("Stop hook feedback", &format!("Quoted:\n{letter}"))), Step::Human(_)));
}
