//! Fits a reply into the `token_budget` of a read. The budget covers the whole reply as the model
//! sees it.

use baton_api::Error;
use baton_recall::tokens;
use serde::Serialize;

use super::Result;

/// The reply size when no budget is given. It is below the smallest size at which a known client
/// truncates replies.
const DEFAULT_BYTES: usize = 9000;
/// The tokens reserved for the parts of a reply other than its rows: field names, counts and a
/// notice.
const FRAME_TOKENS: usize = 60;

#[derive(Debug, Clone, Copy)]
pub enum Budget {
    Tokens(usize),
    Bytes(usize),
}

impl Budget {
    pub fn new(token_budget: Option<usize>) -> Result<Self> {
        match token_budget {
            None => Ok(Self::Bytes(DEFAULT_BYTES)),
            Some(0) => Err(Error::invalid(
                "`token_budget` is 0.",
                "Give a few hundred or more, or leave it out.",
            )
            .into()),
            Some(tokens) => Ok(Self::Tokens(tokens.saturating_sub(FRAME_TOKENS))),
        }
    }

    /// Reserves `tokens` more for parts of the reply other than its rows. The default byte budget
    /// is unchanged, since it already leaves a margin.
    pub fn less(self, tokens: usize) -> Self {
        match self {
            Self::Tokens(room) => Self::Tokens(room.saturating_sub(tokens)),
            bytes => bytes,
        }
    }

    /// One of `parts` equal shares of the budget.
    pub fn share(self, parts: usize) -> Self {
        match self {
            Self::Tokens(room) => Self::Tokens(room / parts),
            Self::Bytes(room) => Self::Bytes(room / parts),
        }
    }

    /// Returns the leading rows that fit in the budget. A row that would take more than its share
    /// is shortened, so that one large row does not push out the rest. `shorten` must cut a row's
    /// text to about the given number of tokens.
    pub fn fit<T: Serialize>(
        self,
        rows: Vec<T>,
        shorten: impl Fn(&mut T, usize),
    ) -> Result<Vec<T>> {
        let (Self::Tokens(mut room) | Self::Bytes(mut room)) = self;
        let sizes = rows.iter().map(|row| self.size(row)).collect::<Result<Vec<_>>>()?;
        let mut later: usize = sizes.iter().sum();
        let mut fitted = Vec::new();
        for (mut row, mut size) in rows.into_iter().zip(sizes) {
            later -= size;
            let share =
                room.saturating_sub(later).max(if fitted.is_empty() { room / 2 } else { room / 3 });
            let mut tokens = share;
            while size > share && tokens > 40 {
                tokens = tokens * 2 / 3;
                shorten(&mut row, tokens);
                size = self.size(&row)?;
            }
            let Some(left) = room.checked_sub(size) else { break };
            room = left;
            fitted.push(row);
        }
        Ok(fitted)
    }

    /// The budget that remains after a complete `reply`, or `None` if the reply does not fit. The
    /// tokens reserved for field names are given back, since `reply` includes them.
    pub fn left_by(self, reply: &impl Serialize) -> Result<Option<Self>> {
        match self {
            Self::Tokens(room) => Self::Tokens(room + FRAME_TOKENS).after(reply),
            bytes => bytes.after(reply),
        }
    }

    /// The budget that remains after one more row, or `None` if the row does not fit.
    pub fn after(self, row: &impl Serialize) -> Result<Option<Self>> {
        let size = self.size(row)?;
        Ok(match self {
            Self::Tokens(room) => room.checked_sub(size).map(Self::Tokens),
            Self::Bytes(room) => room.checked_sub(size).map(Self::Bytes),
        })
    }

    fn size(self, row: &impl Serialize) -> Result<usize> {
        let json = serde_json::to_string(row)?;
        Ok(1 + if matches!(self, Self::Tokens(_)) { tokens::estimate(&json) } else { json.len() })
    }
}
