//! Paging that every list shares: by cursor for programs, by page number for people.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::FieldError;

pub const DEFAULT_LIMIT: usize = 50;
pub const MAX_LIMIT: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PageRequest {
    /// How many items at most; 50 when left out.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub limit: Option<usize>,
    /// Counted from 1.
    #[schemars(skip)]
    pub page: Option<usize>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many items match, on all pages.
    pub total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), total: self.total, next_cursor: self.next_cursor }
    }
}

impl PageRequest {
    pub fn first(limit: usize) -> Self {
        Self { limit: Some(limit), ..Self::default() }
    }

    /// The sort key of the last item that the caller has seen.
    pub fn after<K: DeserializeOwned>(&self) -> Result<Option<K>, FieldError> {
        let Some(cursor) = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()) else { return Ok(None) };
        let key = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        key.map(Some).ok_or_else(|| FieldError::new("cursor", "is not a nextCursor of this list"))
    }

    /// One page of a list at hand, in the order of a key that is unique to each item.
    pub fn by_key<K: Ord + Serialize + DeserializeOwned, T>(
        &self,
        all: Vec<T>,
        key: impl Fn(&T) -> K,
    ) -> Result<Page<T>, FieldError> {
        let (cursor, total) = (self.after::<K>()?, all.len());
        let mut keyed: Vec<(K, T)> = all.into_iter().map(|item| (key(&item), item)).collect();
        keyed.sort_by(|(one, _), (other, _)| one.cmp(other));
        self.cut(keyed.into_iter().filter(|(key, _)| cursor.as_ref().is_none_or(|cursor| key > cursor)), total)
    }

    /// Cuts one page from `sorted`, which starts after the cursor and pairs each item with its sort key.
    pub fn cut<K: Serialize, T>(
        &self,
        sorted: impl Iterator<Item = (K, T)>,
        total: usize,
    ) -> Result<Page<T>, FieldError> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(FieldError::new("limit", format!("must be between 1 and {MAX_LIMIT}")));
        }
        let mut rest = sorted.skip(self.page.unwrap_or(1).saturating_sub(1).saturating_mul(limit));
        let (keys, items): (Vec<K>, Vec<T>) = rest.by_ref().take(limit).unzip();
        let next_cursor = rest.next().and(keys.last()).and_then(|key| serde_json::to_vec(key).ok());
        Ok(Page { items, total, next_cursor: next_cursor.map(|key| BASE64_URL_SAFE_NO_PAD.encode(key)) })
    }
}

/// Whether `text` holds `needle`, whatever the case of its ASCII letters.
pub fn mentions(text: &str, needle: &str) -> bool {
    let (text, needle) = (text.as_bytes(), needle.as_bytes());
    let Some(first) = needle.first() else { return true };
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text)
        .any(|start| text.get(start..start + needle.len()).is_some_and(|part| part.eq_ignore_ascii_case(needle)))
}
