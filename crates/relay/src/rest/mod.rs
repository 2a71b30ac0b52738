//! The replies query and the two RPCs, as PostgREST would serve them.

mod query;

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use sqlx::AssertSqlSafe;
use uuid::Uuid;

pub use self::query::Selection;
use crate::Relay;
use crate::http::{Fields, Refusal, Subscriber, within};
use crate::row::{self, Table};

const MAX_CLAIMANT_BYTES: usize = 128;
const MAX_ERROR_CHARS: i32 = 2000;

pub async fn select(
    State(relay): State<Arc<Relay>>,
    Path(table): Path<String>,
    Query(parameters): Query<Vec<(String, String)>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let table = Table::named(&table)
        .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "only telegram_replies and telegram_inbox can be read"))?;
    let selection = Selection::parse(&parameters)?;
    let uuid = Subscriber::of(&headers).map(|Subscriber(uuid)| uuid).or_else(|no| selection.subscriber.ok_or(no))?;
    let sql = format!(
        "select id, case when audio_base64 is null then {} end from telegram_replies where uuid = $1{}{}",
        row::json_sql(&selection.columns),
        if table == Table::Replies { " and button is null" } else { "" },
        selection.clauses(),
    );
    let query = sqlx::query_as(AssertSqlSafe(sql)).bind(uuid);
    let query = selection.values.iter().fold(query, |query, value| query.bind(value));
    let rows: Vec<(Uuid, Option<String>)> = query.fetch_all(&relay.pool).await?;

    // Voice rows are fetched as the client takes them, so that a backlog is never in memory at once.
    let rest = (relay, selection.columns, rows.into_iter(), "");
    let items = stream::try_unfold(rest, move |(relay, columns, mut rows, comma)| async move {
        while let Some((id, json)) = rows.next() {
            let json = match json {
                None => row::fetch(&relay.pool, id, uuid, &columns).await?.map(|row| row.json),
                ready => ready,
            };
            if let Some(mut json) = json {
                json.insert_str(0, comma);
                return Ok(Some((json, (relay, columns, rows, ","))));
            }
        }
        Ok(None)
    });
    let bracket = |bracket: &str| stream::iter([Ok::<_, sqlx::Error>(bracket.to_owned())]);
    let body = Body::from_stream(bracket("[").chain(items).chain(bracket("]")));
    Ok(([(CONTENT_TYPE, "application/json; charset=utf-8")], body))
}

#[derive(Deserialize)]
pub struct Claim {
    p_reply_id: Uuid,
    p_claimant: Option<String>,
}

pub async fn claim(
    State(relay): State<Arc<Relay>>,
    Subscriber(uuid): Subscriber,
    Fields(claim): Fields<Claim>,
) -> Result<Json<bool>, Refusal> {
    within("p_claimant", claim.p_claimant.as_deref(), MAX_CLAIMANT_BYTES)?;
    let query = sqlx::query(
        "update telegram_replies
         set processed = true, processed_at = case when processed then processed_at else now() end, claimant = $3
         where id = $1 and uuid = $2 and (processed is not true or claimant = $3)",
    );
    let done = query.bind(claim.p_reply_id).bind(uuid).bind(claim.p_claimant).execute(&relay.pool).await?;
    Ok(Json(done.rows_affected() == 1))
}

#[derive(Deserialize)]
pub struct Failure {
    p_reply_id: Uuid,
    p_error: Option<String>,
}

pub async fn set_error(
    State(relay): State<Arc<Relay>>,
    Subscriber(uuid): Subscriber,
    Fields(failure): Fields<Failure>,
) -> Result<Json<bool>, Refusal> {
    let query = sqlx::query("update telegram_replies set processed_error = left($3, $4) where id = $1 and uuid = $2");
    let query = query.bind(failure.p_reply_id).bind(uuid).bind(failure.p_error).bind(MAX_ERROR_CHARS);
    Ok(Json(query.execute(&relay.pool).await?.rows_affected() == 1))
}
