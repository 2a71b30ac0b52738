use std::fs;

use followthrough_runtime::config::opencode_base;
use followthrough_runtime::{Environment, Workspace};
use tempfile::TempDir;

#[test]
fn opencodes_own_files_count_except_in_claude_code() {
    let home = TempDir::new().unwrap();
    let (project, global) = (home.path().join("project"), home.path().join(".config/opencode"));
    [&project, &global].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let own = r#"{"reminders": {"max_reminders_per_project": 9, "min_interval_seconds": 60.0, "theirs": 1,}} // mine"#;
    fs::write(global.join("opencode.jsonc"), own).unwrap();
    let of_project = r#"{"reminders": {"max_reminders_per_project": 3, "min_interval_seconds": 5}}"#;
    fs::write(project.join("opencode.json"), of_project).unwrap();
    let environment = Environment::new([("HOME".to_owned(), home.path().to_str().unwrap().to_owned())]);

    let config = opencode_base(&environment, &project);
    let (options, [notice]) = (config.options.reminders, &config.notices[..]) else { panic!("{:?}", config.notices) };
    assert_eq!((options.enabled, options.max_reminders_per_project, options.min_interval_seconds), (true, 3, 60));
    assert!(notice.ends_with("`reminders.min_interval_seconds` cannot be 5. Use whole seconds, at least 30."));
    assert!(!Workspace::open_in_claude_code(environment, project).config.options.reminders.enabled);
}
