//! Times as people write and read them.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub fn zone(name: Option<&str>) -> Result<TimeZone, String> {
    let Some(name) = name else { return Ok(TimeZone::system()) };
    TimeZone::get(name.trim()).map_err(|_| "this system knows no such time zone (an example is Europe/Berlin)".into())
}

pub fn zoned(time: i64, zone: &TimeZone) -> ZonedDateTime {
    Timestamp::from_millisecond(time).unwrap_or(Timestamp::MAX).to_zoned_datetime(zone.clone())
}

/// A time of day means the next such time after `now`. A bare date gets `default_time`.
pub fn parse(text: &str, zone: &TimeZone, default_time: Time, now: i64) -> Option<i64> {
    let text = text.trim();
    let in_zone = |time: DateTime| Some(zone.to_timestamp(time).ok()?.as_millisecond());
    if let Ok(time) = text.parse::<ZonedDateTime>().map(|time| time.timestamp()).or_else(|_| text.parse::<Timestamp>())
    {
        return Some(time.as_millisecond());
    }
    if let Ok(time) = text.parse::<DateTime>() {
        let time = if text.contains(':') { time } else { Date::strptime("%F", text).ok()?.to_datetime(default_time) };
        // An unknown zone in brackets has failed above, and must not be dropped here.
        return in_zone(time).filter(|_| !text.contains('['));
    }
    let time = ["%H:%M", "%H:%M:%S"].iter().find_map(|format| Time::strptime(format, text).ok())?;
    let today = zoned(now, zone).date();
    [today, today.tomorrow().ok()?].into_iter().filter_map(|date| in_zone(date.to_datetime(time))).find(|at| *at > now)
}

pub fn shown(time: i64, zone: &TimeZone) -> String {
    zoned(time, zone).strftime("%a %F %T %Z").to_string()
}

/// Its two largest units, such as `2 h 5 min`.
pub fn span(length: i64) -> String {
    let units = [(DAY, i64::MAX, "d"), (HOUR, DAY, "h"), (MINUTE, HOUR, "min"), (SECOND, MINUTE, "s")];
    let rounded = length.max(0) + SECOND / 2;
    let counts = units.into_iter().map(|(unit, next, name)| (rounded % next / unit, name));
    let largest = counts.skip_while(|(count, _)| *count == 0).take(2).filter(|(count, _)| *count > 0);
    let words: Vec<_> = largest.map(|(count, name)| format!("{count} {name}")).collect();
    if words.is_empty() { "0 s".into() } else { words.join(" ") }
}
