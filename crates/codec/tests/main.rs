#![expect(clippy::unwrap_used, reason = "helpers of tests")]

mod formats;
#[path = "../../../fuzz/src/sound.rs"]
mod fuzzed;
mod properties;
mod refusals;

use std::f32::consts::TAU;
use std::path::Path;

use followthrough_addon::Sound;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

/// 440 Hz at half scale.
fn tone(rate: u32, length: usize) -> Sound {
    Sound { rate, samples: (0..length).map(|index| (TAU * 440.0 * index as f32 / rate as f32).sin() / 2.0).collect() }
}

/// 1 for the same shape at the same time.
fn likeness(left: &[f32], right: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()
}

/// With a chunk of odd length before the samples.
fn wav(encoding: u16, channels: u16, rate: u32, sample_bytes: u16, stated_length: u32, data: &[u8]) -> Vec<u8> {
    let frame = channels * sample_bytes;
    let words = |words: [u16; 2]| words.map(u16::to_le_bytes).concat();
    let rates = [rate, rate.wrapping_mul(frame.into())].map(u32::to_le_bytes).concat();
    let format = [words([encoding, channels]), rates, words([frame, sample_bytes * 8])].concat();
    let opening = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0".as_slice();
    [opening, &format, b"LIST\x01\0\0\0x\0data", &stated_length.to_le_bytes(), data].concat()
}

/// The packets of an Ogg file, written again on a page each. `end` is the position on a last page that is marked.
fn repage(packets: &[Vec<u8>], end: Option<u64>) -> Vec<u8> {
    let mut writer = ogg::PacketWriter::new(Vec::new());
    for (count, packet) in (1..).zip(packets) {
        let (ends, position) = match end.filter(|_| count == packets.len()) {
            Some(end) => (ogg::PacketWriteEndInfo::EndStream, end),
            None => (ogg::PacketWriteEndInfo::EndPage, 0),
        };
        writer.write_packet(packet.clone(), 7, ends, position).unwrap();
    }
    writer.into_inner()
}

fn packets(file: &[u8]) -> Vec<Vec<u8>> {
    let mut reader = ogg::PacketReader::new(std::io::Cursor::new(file));
    std::iter::from_fn(|| reader.read_packet().unwrap()).map(|packet| packet.data).collect()
}
