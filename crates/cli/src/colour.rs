//! Colour, for a terminal that wants it.

/// The file headers are told by their position, since a removed line may start with `--` too.
pub(crate) fn diff(diff: &str) -> String {
    let paint = |(position, line): (usize, &str)| {
        let colour = match line.chars().next().filter(|_| position >= 2) {
            Some('+') => 32,
            Some('-') => 31,
            Some('@') => 36,
            _ => return format!("{line}\n"),
        };
        format!("\x1b[{colour}m{line}\x1b[0m\n")
    };
    diff.lines().enumerate().map(paint).collect()
}
