//! The bot's commands.

use followthrough_runtime::Result;
use followthrough_runtime::text::shortened;

use super::Desk;
use crate::book::Person;
use crate::transport::{Incoming, Place, Sender};
use crate::wording::{ago, escaped};

const HELP: &str = "I tell you when your coding agent has finished, failed or needs you. To answer, use Telegram's \
                    Reply on my message, with text, voice or video, within 48 hours.\n\n\
                    /status shows the connection\n/stop pauses messages and replies\n/start resumes them\n\
                    /help shows this";
const MAX_NAME_CHARACTERS: usize = 64;

impl Desk<'_> {
    /// For the sender of the right code, who is told in this chat from now on.
    pub(super) fn pair(&self, incoming: &Incoming, now: i64) -> Result<()> {
        let (Sender::Person { id, name }, place) = (&incoming.sender, incoming.place) else { return Ok(()) };
        let name = shortened(&name.replace(char::is_control, " "), MAX_NAME_CHARACTERS);
        self.book.spend_code()?;
        self.book.save_person(&Person { id: *id, chat: place.chat, name, paired_at: Some(now), is_stopped: false })?;
        self.say(place, &format!("You are paired. {HELP}"), None, now)
    }

    /// False for a name that is not ours, which may be meant for the agent.
    pub(super) fn obey(&self, name: &str, place: Place, member: &Person, now: i64) -> Result<bool> {
        let set_stopped = |is_stopped| self.book.save_person(&Person { is_stopped, ..member.clone() });
        let answer = match name {
            "start" => set_stopped(false).map(|()| format!("Messages are on. {HELP}"))?,
            "stop" => set_stopped(true).map(|()| "Stopped. Send /start to get messages and reply again.".to_owned())?,
            "status" => self.status(member, now)?,
            "help" => HELP.to_owned(),
            _ => return Ok(false),
        };
        self.say(place, &answer, None, now).map(|()| true)
    }

    fn status(&self, member: &Person, now: i64) -> Result<String> {
        let health = self.book.health()?;
        let admission =
            member.paired_at.map_or("Allowed by the options".into(), |at| format!("Paired {}", ago(at, now)));
        let mut lines = vec![
            format!("{admission}. Messages are {}.", if member.is_stopped { "stopped" } else { "on" }),
            format!("Last good poll: {}.", health.last_good_poll.map_or("none yet".into(), |at| ago(at, now))),
            format!("Replies on their way: {}.", health.undelivered),
        ];
        lines.extend(health.last_fault.map(|(at, fault)| format!("Last fault, {}: {}", ago(at, now), escaped(&fault))));
        Ok(lines.join("\n"))
    }
}
