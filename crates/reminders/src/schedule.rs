//! When a reminder is due. Slots follow from the schedule alone, so a slow turn moves none of them.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::tz::TimeZone;

use crate::clock::{self, SECOND};
use crate::record::{Kind, Record};

pub struct Schedule {
    pub zone: TimeZone,
    rule: Rule,
    /// The first slot that has not been used.
    first: i64,
    until: i64,
}

enum Rule {
    Once,
    Every(i64),
    Cron(Box<Cron>),
}

impl Schedule {
    /// A stored interval is raised to `min_interval`.
    pub fn of(record: &Record, min_interval: i64) -> Result<Self, String> {
        let zone = clock::zone(record.ours.time_zone.as_deref())?;
        let rule = match (record.kind, &record.ours.cron) {
            (Kind::OneTime, _) => Rule::Once,
            (Kind::Recurring, Some(pattern)) => Rule::Cron(Box::new(parse_cron(pattern)?)),
            (Kind::Recurring, None) => Rule::Every(record.interval.max(min_interval).max(SECOND)),
        };
        Ok(Self { zone, rule, first: record.time.next, until: record.ours.until.unwrap_or(i64::MAX) })
    }

    pub fn first_after(&self, time: i64) -> Option<i64> {
        let slot = match &self.rule {
            _ if self.first > time => self.first,
            Rule::Once => return None,
            Rule::Every(period) => self.first + ((time - self.first) / period + 1) * period,
            Rule::Cron(cron) => next_match(cron, &self.zone, time)?,
        };
        (slot <= self.until).then_some(slot)
    }

    /// The newest slot that is due by `time`, which is not before the first.
    pub fn latest_by(&self, time: i64) -> i64 {
        let time = time.min(self.until).max(self.first);
        match &self.rule {
            Rule::Once => self.first,
            Rule::Every(period) => time - (time - self.first) % period,
            Rule::Cron(cron) => {
                let slot = cron.find_previous_occurrence(&clock::zoned(time - time % SECOND, &self.zone), true);
                slot.map_or(self.first, |slot| slot.timestamp().as_millisecond().max(self.first))
            }
        }
    }

    pub fn describe(&self) -> String {
        match &self.rule {
            Rule::Once => "one-time".into(),
            Rule::Every(period) => format!("recurring every {}", clock::span(*period)),
            Rule::Cron(cron) => {
                format!("recurring at \"{}\" in {}", cron.as_str(), self.zone.iana_name().unwrap_or("local time"))
            }
        }
    }
}

/// When the clocks change, a pattern of fixed times runs once, as in cron itself.
pub fn parse_cron(pattern: &str) -> Result<Cron, String> {
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
    parser.fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(pattern).map_err(|error| {
        let cause = error.to_string();
        format!("`cron` needs five fields, as in \"0 9 * * 1-5\" ({})", cause.trim_end_matches('.'))
    })
}

pub fn next_match(cron: &Cron, zone: &TimeZone, after: i64) -> Option<i64> {
    let slot = cron.find_next_occurrence(&clock::zoned(after - after % SECOND, zone), false).ok()?;
    Some(slot.timestamp().as_millisecond())
}
