//! Who is paired with a bot.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use followthrough_runtime::Result;
use sha2::{Digest, Sha256};
use sqlx::{query, query_as};
use uuid::Uuid;

use super::{Book, millis};

pub const CODE_LIFETIME: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    pub id: i64,
    /// Where they are told.
    pub chat: i64,
    /// As they call themselves, so it proves nothing.
    pub name: String,
    /// Absent for someone whom only `allowedUsers` admits.
    pub paired_at: Option<i64>,
    /// They have sent `/stop`.
    pub is_stopped: bool,
}

impl Book<'_> {
    /// A code for `/start`, in place of any earlier one. Its 122 random bits cannot be guessed.
    pub fn issue_code(&self, now: i64) -> Result<String> {
        let (code, expiry) = (Uuid::new_v4().simple().to_string(), now + millis(CODE_LIFETIME));
        let upsert = query("INSERT OR REPLACE INTO telegram_codes (account, digest, expires_at) VALUES (?, ?, ?)");
        self.store.write(upsert.bind(self.account).bind(digest(&code)).bind(expiry))?;
        self.want_until(expiry).map(|()| code)
    }

    /// In the order of their pairing.
    pub fn people(&self) -> Result<Vec<Person>> {
        let select = query_as(
            "SELECT user_id, chat_id, name, paired_at, is_stopped FROM telegram_people
             WHERE account = ? ORDER BY paired_at",
        );
        let person = |(id, chat, name, paired_at, is_stopped)| Person { id, chat, name, paired_at, is_stopped };
        Ok(self.store.rows(select.bind(self.account))?.into_iter().map(person).collect())
    }

    /// Whether they were known. What waits for their chat is dropped, unless another person is told there.
    pub fn unpair(&self, user: i64) -> Result<bool> {
        let unsent = query(
            "DELETE FROM telegram_outbox WHERE account = ?1 AND chat_id IN (
                 SELECT chat_id FROM telegram_people WHERE account = ?1
                 GROUP BY chat_id HAVING count(*) = 1 AND min(user_id) = ?2
             )",
        );
        self.store.write(unsent.bind(self.account).bind(user))?;
        let delete = query("DELETE FROM telegram_people WHERE account = ? AND user_id = ?");
        self.store.write(delete.bind(self.account).bind(user))
    }

    pub(crate) fn awaits_code(&self, now: i64) -> Result<bool> {
        Ok(self.live_digest(now)?.is_some())
    }

    /// Only reads, so that guesses cost no write.
    pub(crate) fn is_code(&self, code: &str, now: i64) -> Result<bool> {
        Ok(self.live_digest(now)? == Some(digest(code)))
    }

    pub(crate) fn spend_code(&self) -> Result<()> {
        self.store.write(query("DELETE FROM telegram_codes WHERE account = ?").bind(self.account)).map(drop)
    }

    pub(crate) fn save_person(&self, Person { id, chat, name, paired_at, is_stopped }: &Person) -> Result<()> {
        let upsert = query(
            "INSERT OR REPLACE INTO telegram_people (account, user_id, chat_id, name, paired_at, is_stopped)
             VALUES (?, ?, ?, ?, ?, ?)",
        );
        let upsert = upsert.bind(self.account).bind(id).bind(chat).bind(name);
        self.store.write(upsert.bind(paired_at).bind(is_stopped)).map(drop)
    }

    /// Those who are paired or allowed. A user's private chat has the user's id.
    pub fn members(&self, allowed: &[i64]) -> Result<Vec<Person>> {
        let mut people = self.people()?;
        people.retain(|person| person.paired_at.is_some() || allowed.contains(&person.id));
        for &id in allowed {
            if people.iter().all(|person| person.id != id) {
                people.push(Person { id, chat: id, name: String::new(), paired_at: None, is_stopped: false });
            }
        }
        Ok(people)
    }

    /// For a group that has become a supergroup.
    pub(crate) fn move_chat(&self, from: i64, to: i64) -> Result<()> {
        let updates = [
            "UPDATE telegram_people SET chat_id = ? WHERE account = ? AND chat_id = ?",
            "UPDATE telegram_outbox SET chat_id = ? WHERE account = ? AND chat_id = ? AND lane = 0",
        ];
        let run = |update| self.store.write(query(update).bind(to).bind(self.account).bind(from)).map(drop);
        updates.into_iter().try_for_each(run)
    }

    fn live_digest(&self, now: i64) -> Result<Option<String>> {
        let select = query_as("SELECT digest FROM telegram_codes WHERE account = ? AND expires_at > ?");
        Ok(self.store.row(select.bind(self.account).bind(now))?.map(|(digest,)| digest))
    }
}

fn digest(code: &str) -> String {
    BASE64_STANDARD.encode(Sha256::digest(code))
}
