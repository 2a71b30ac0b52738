//! From `reminderadd`'s arguments to a schedule.

use followthrough_runtime::{Error, Result};
use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::add::Arguments;
use crate::clock::{self, DAY, MINUTE, SECOND};
use crate::record::{Extension, Kind};
use crate::schedule::{next_match, parse_cron};

const WEEK: i64 = 7 * DAY;
const MAX_WAIT: i64 = 3660 * DAY;
/// Enough matches to have met a pattern's shortest gap within an hour.
const MATCHES_CHECKED: usize = 64;

pub struct Timing {
    pub first: i64,
    /// For a cron pattern its shortest gap, which is what the reminders plugin would go by.
    pub interval: i64,
    pub extension: Extension,
}

/// Models fill fields that they do not mean, so `cron` comes before an interval, as does a one-time reminder's `at`.
pub fn read(arguments: &Arguments, min_interval: i64, now: i64) -> Result<Timing> {
    let zone = clock::zone(arguments.time_zone.as_deref())
        .map_err(|cause| Error::Usage(format!("Change `time_zone`: {cause}.")))?;
    let time = |name, text: &Option<String>, default_time| {
        text.as_deref().map(|text| future_time(name, text, &zone, default_time, now)).transpose()
    };
    let (at, is_recurring) = (time("at", &arguments.at, Time::midnight())?, arguments.kind == Kind::Recurring);
    let (first, interval) = match (&arguments.cron, at, arguments.interval_seconds) {
        (_, Some(at), _) if !is_recurring => (at, at - now),
        (Some(pattern), ..) => by_cron(pattern, &zone, at.map_or(now, |at| at - 1))?,
        (None, _, Some(seconds)) => {
            let interval = (seconds * SECOND as f64).min(MAX_WAIT as f64 + 1.0) as i64;
            if !(min_interval..=MAX_WAIT).contains(&interval) {
                let minimum = min_interval / SECOND;
                return Err(Error::Usage(format!(
                    "`interval_seconds` must be at least {minimum}, and under ten years."
                )));
            }
            (at.unwrap_or(now + interval), interval)
        }
        (None, Some(_), None) => return Err(Error::Usage("To recur, add `interval_seconds` or `cron`.".into())),
        (None, None, None) => return Err(Error::Usage("Say when: give `interval_seconds`, `at` or `cron`.".into())),
    };
    let cron = arguments.cron.as_deref().map(|pattern| pattern.trim().to_owned());
    let cron = cron.or_else(|| by_the_clock(at.filter(|_| is_recurring)?, interval, &zone));
    let mut extension = Extension::default();
    if arguments.time_zone.is_some() || cron.is_some() {
        extension.time_zone = zone.iana_name().map(str::to_owned);
    }
    if is_recurring {
        if interval < min_interval {
            return Err(Error::Usage(format!("Change `cron`: runs must be {} apart.", clock::span(min_interval))));
        }
        extension.cron = cron;
        extension.until = time("until", &arguments.until, Time::constant(23, 59, 59, 0))?;
        extension.max_runs = match arguments.max_runs {
            Some(runs) if runs < 1.0 || runs.fract() != 0.0 => {
                return Err(Error::Usage("`max_runs` must be a whole number, or 0 for no limit.".into()));
            }
            runs => runs.map(|runs| runs as u32),
        };
        if extension.until.is_some_and(|until| until < first) {
            return Err(Error::Usage(format!("`until` is before the first run, on {}.", clock::shown(first, &zone))));
        }
    }
    Ok(Timing { first, interval, extension })
}

/// "Every day at 9" is still to be at 9 once the clocks have changed, which 24 hours are not.
fn by_the_clock(at: i64, interval: i64, zone: &TimeZone) -> Option<String> {
    let format = match interval {
        DAY => "%-M %-H * * *",
        WEEK => "%-M %-H * * %w",
        _ => return None,
    };
    (at % MINUTE == 0).then(|| clock::zoned(at, zone).strftime(format).to_string())
}

/// The model may not know the time, so a refusal states it.
fn future_time(name: &str, text: &str, zone: &TimeZone, default_time: Time, now: i64) -> Result<i64> {
    let fault = match clock::parse(text, zone, default_time, now) {
        None => "must be a 24-hour time such as 17:30, or an ISO date and time such as 2030-01-31T17:30",
        Some(time) if time <= now => "has passed",
        Some(time) if time - now > MAX_WAIT => "is over ten years away",
        Some(time) => return Ok(time),
    };
    Err(Error::Usage(format!("`{name}` {fault}. It is now {}.", clock::shown(now, zone))))
}

fn by_cron(pattern: &str, zone: &TimeZone, after: i64) -> Result<(i64, i64)> {
    let cron = parse_cron(pattern).map_err(|cause| Error::Usage(format!("{cause}.")))?;
    let next = |after: &i64| next_match(&cron, zone, *after);
    let matches: Vec<i64> = std::iter::successors(next(&after), next).take(MATCHES_CHECKED).collect();
    let first = matches.first().ok_or_else(|| Error::Usage("Change `cron`: no date matches it.".into()))?;
    Ok((*first, matches.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(MAX_WAIT)))
}
