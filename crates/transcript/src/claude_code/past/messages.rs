//! Joins records into messages. Each block of a reply is a record of its own, and so is each result.

use std::collections::HashMap;

use crate::claude_code::record::{Event, Record};
use crate::{Ending, Message, Part, Role, ToolCall, ToolStatus};

/// How many messages may wait for the result of an earlier call, and how many parts one message may have.
const MAX_WAITING: usize = 256;

#[derive(Default)]
pub struct Assembly {
    /// The newest reply, and the input that came while its calls ran.
    waiting: Vec<Message>,
    /// The model's id for that reply.
    reply_id: Option<String>,
    /// Positions among its parts.
    open_calls: HashMap<String, usize>,
}

impl Assembly {
    /// Returns the messages that are complete now.
    pub fn push(&mut self, mut record: Record, time: i64) -> Vec<Message> {
        let mut complete = Vec::new();
        let blank = |role| Message { id: record.uuid.clone(), role, time, ..Message::default() };
        if let Some(Event::Reply { model, ending, cost, reasoning }) =
            record.events.pop_if(|event| matches!(event, Event::Reply { .. }))
        {
            let has_room = self.waiting.first().is_some_and(|reply| reply.parts.len() < MAX_WAITING);
            if cost.message_id.is_none() || cost.message_id != self.reply_id || !has_room {
                complete = self.take();
                self.waiting.push(blank(Role::Assistant));
                self.reply_id = cost.message_id;
            }
            let reply = &mut self.waiting[0];
            (reply.model, reply.tokens) = (model, cost.tokens);
            reply.parts.extend(reasoning.into_iter().filter(|text| !text.is_empty()).map(Part::Reasoning));
            if let Ending::Failed(cause) = ending {
                reply.error = Some(cause);
            }
        }
        for event in record.events {
            let (role, text) = match event {
                Event::Prompt(text) | Event::QueuedPrompt(text) | Event::Command(text) => {
                    (Role::of_prompt(&text), text)
                }
                Event::Meta(text) | Event::Notice(text) => (Role::Notice, text),
                Event::Feedback(text) => (Role::Feedback, text),
                event => {
                    self.add_to_reply(event);
                    continue;
                }
            };
            self.waiting.push(Message { parts: vec![Part::Text(text)], ..blank(role) });
            if self.open_calls.is_empty() || self.waiting.len() > MAX_WAITING {
                complete.extend(self.take());
            }
        }
        complete
    }

    pub fn take(&mut self) -> Vec<Message> {
        std::mem::take(self).waiting
    }

    fn add_to_reply(&mut self, event: Event) {
        let Some(Message { parts, .. }) = self.waiting.first_mut() else { return };
        match event {
            Event::Text(text) => parts.push(Part::Text(text)),
            Event::Call { id, name, input } => {
                self.open_calls.insert(id, parts.len());
                parts.push(Part::Tool(ToolCall { name, input, status: ToolStatus::Running, ..ToolCall::default() }));
            }
            Event::Result { call_id, outcome } => {
                if let Some(Part::Tool(call)) = self.open_calls.remove(&call_id).and_then(|at| parts.get_mut(at)) {
                    outcome.fill_in(call);
                }
            }
            _ => {}
        }
    }
}
