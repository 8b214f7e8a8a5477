//! An even selection from a stream whose length is not known beforehand.

/// Every `stride`th item. The first so many would speak only for the first files.
pub struct EvenSelection<T> {
    kept: Vec<T>,
    most: usize,
    offered: usize,
    stride: usize,
}

impl<T> EvenSelection<T> {
    /// Of a longer stream it keeps more than half of `most`.
    pub fn of_at_most(most: usize) -> Self {
        Self { kept: Vec::new(), most, offered: 0, stride: 1 }
    }

    /// The item is made only if it is kept.
    pub fn offer(&mut self, item: impl FnOnce() -> T) {
        if self.most > 0 && self.offered.is_multiple_of(self.stride) {
            self.kept.push(item());
        }
        self.offered += 1;
        if self.kept.len() > self.most {
            self.kept = self.kept.drain(..).step_by(2).collect();
            self.stride *= 2;
        }
    }

    pub fn offered(&self) -> usize {
        self.offered
    }

    pub fn into_kept(self) -> Vec<T> {
        self.kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(most: usize, offered: u32) -> Vec<u32> {
        let mut selection = EvenSelection::of_at_most(most);
        (0..offered).for_each(|item| selection.offer(|| item));
        assert_eq!(selection.offered(), offered as usize);
        selection.into_kept()
    }

    #[test]
    fn too_many_items_are_thinned_from_first_to_last() {
        assert_eq!(selected(4, 4), [0, 1, 2, 3]);
        assert_eq!(selected(4, 5), [0, 2, 4]);
        assert_eq!(selected(4, 30), [0, 8, 16, 24]);
    }

    #[test]
    fn a_selection_of_none_only_counts() {
        assert!(selected(0, 100).is_empty());
    }
}
