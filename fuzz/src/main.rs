//! Fuzzes the parser that `FUZZ_PARSER` names. One program serves for all, since each would take minutes to link.
#![no_main]

mod parsers;
mod sound;

use std::sync::LazyLock;

static CHECK: LazyLock<parsers::Check> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_PARSER").unwrap_or_default();
    let all = || parsers::ALL.into_iter().chain([("sound", sound::check as parsers::Check)]);
    let found = all().find(|(name, _)| *name == wanted);
    found.unwrap_or_else(|| panic!("set FUZZ_PARSER to one of {:?}", all().map(|(name, _)| name).collect::<Vec<_>>())).1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(bytes));
