//! The searchable text of many items in one buffer. Scanning it takes a fraction of the time of visiting each item.

use std::ops::Range;

use memchr::memmem::Finder;

/// Items are known by their position. An edit takes as long as there are items after it.
#[derive(Default)]
pub struct Haystack {
    lowercase: String,
    ends: Vec<usize>,
}

impl Haystack {
    pub fn insert(&mut self, position: usize, text: &str) {
        let (start, line) = (self.start_of(position), text.to_lowercase() + "\n");
        self.lowercase.insert_str(start, &line);
        self.ends.insert(position, start);
        self.ends[position..].iter_mut().for_each(|end| *end += line.len());
    }

    pub fn remove(&mut self, positions: Range<usize>) {
        let bytes = self.start_of(positions.start)..self.start_of(positions.end);
        self.ends[positions.end..].iter_mut().for_each(|end| *end -= bytes.len());
        self.ends.drain(positions);
        self.lowercase.drain(bytes);
    }

    /// The positions of the items that hold every word, whatever the case. There must be a word.
    pub fn find<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Vec<usize> {
        let words: Vec<String> = words.into_iter().map(str::to_lowercase).collect();
        let rarest = Finder::new(words.iter().max_by_key(|word| word.len()).map_or("", String::as_str));
        let (mut found, mut next) = (Vec::new(), 0);
        while next < self.ends.len()
            && let start = self.start_of(next)
            && let Some(offset) = rarest.find(&self.lowercase.as_bytes()[start..])
        {
            let position = self.ends.partition_point(|end| *end <= start + offset);
            let line = &self.lowercase[self.start_of(position)..self.ends[position] - 1];
            if words.iter().all(|word| line.contains(word)) {
                found.push(position);
            }
            next = position + 1;
        }
        found
    }

    fn start_of(&self, position: usize) -> usize {
        self.ends[..position].last().copied().unwrap_or(0)
    }
}
