//! What must hold for any sound file. It needs cmake, so the tests of `codec` compile it, apart from the rest.

pub fn check(bytes: &[u8]) {
    // The readers of MP3 and MP4 are a library's, whose panics `decode` catches and libFuzzer would not let it.
    if (bytes.starts_with(b"RIFF") || bytes.starts_with(b"RF64") || bytes.starts_with(b"OggS"))
        && let Ok(sound) = followthrough_codec::decode(bytes, None)
    {
        assert!((1..=48_000).contains(&sound.rate));
        assert!(sound.samples.len() <= 30 * 60 * sound.rate as usize);
        assert!(sound.samples.iter().all(|sample| sample.is_finite()));
    }
}

#[test]
fn the_seeds_hold() {
    check(include_bytes!("../../crates/codec/tests/fixtures/tone-alaw.wav"));
    check(include_bytes!("../../crates/codec/tests/fixtures/tone-stereo.ogg"));
}
