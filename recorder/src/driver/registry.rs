//! From a dispatchable handle to the layer's state for it, with no lock and no store.
//!
//! Nodes are never unlinked or freed, only left vacant for the next handle of their bucket. So readers need no
//! protection, and a forked child finds no lock held by a thread that it lacks.

use std::{
    cell::UnsafeCell,
    ptr,
    sync::atomic::{AtomicPtr, AtomicUsize, Ordering::*},
};

const VACANT: usize = 0;
const CLAIMED: usize = 1;

/// On cache lines of its own: threads that pass a node read its key while its owner writes the value.
#[repr(align(128))]
struct Apart<T>(UnsafeCell<Option<T>>);

struct Node<T> {
    key: AtomicUsize,
    next: *const Self,
    value: Apart<T>,
}

pub struct Registry<T, const BUCKETS: usize>([AtomicPtr<Node<T>>; BUCKETS]);

impl<T: 'static, const BUCKETS: usize> Registry<T, BUCKETS> {
    pub const fn new() -> Self {
        Self([const { AtomicPtr::new(ptr::null_mut()) }; BUCKETS])
    }

    #[inline(always)]
    fn bucket(&self, key: usize) -> &AtomicPtr<Node<T>> {
        &self.0[((key as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize % BUCKETS]
    }

    #[inline(always)]
    fn nodes(&self, key: usize) -> impl Iterator<Item = &'static Node<T>> {
        let mut next = self.bucket(key).load(Acquire).cast_const();
        // SAFETY: nodes are leaked, and their links never change once they are published.
        std::iter::from_fn(move || unsafe { next.as_ref() }.inspect(|node| next = node.next))
    }

    /// The value stays where it is until `key` is removed. Vulkan's rules on threads say who may use it.
    #[inline(always)]
    pub fn find(&self, key: usize) -> Option<*mut Option<T>> {
        self.nodes(key).find(|node| node.key.load(Acquire) == key && key != VACANT).map(|node| node.value.0.get())
    }

    /// # Safety
    /// No other thread uses `key`.
    pub unsafe fn insert(&self, key: usize, value: T) {
        // SAFETY: as for this function. An entry can be left from an object that died with its parent.
        drop(unsafe { self.remove(key) });
        let vacant = self.nodes(key).find(|node| node.key.compare_exchange(VACANT, CLAIMED, Acquire, Relaxed).is_ok());
        let node = vacant.unwrap_or_else(|| {
            let node = Node { key: AtomicUsize::new(CLAIMED), next: ptr::null(), value: Apart(UnsafeCell::new(None)) };
            let node = Box::into_raw(Box::new(node));
            // SAFETY: the node is this thread's alone until the update succeeds, and is never freed.
            unsafe {
                let _ = self.bucket(key).fetch_update(AcqRel, Acquire, |first| {
                    (*node).next = first;
                    Some(node)
                });
                &*node
            }
        });
        // SAFETY: this thread has claimed the node.
        unsafe { *node.value.0.get() = Some(value) };
        node.key.store(key, Release);
    }

    /// # Safety
    /// No other thread uses `key`, and nothing that was found under it is used again.
    pub unsafe fn remove(&self, key: usize) -> Option<T> {
        let node = self.nodes(key).find(|node| node.key.load(Acquire) == key && key != VACANT)?;
        // SAFETY: as for this function.
        let value = unsafe { (*node.value.0.get()).take() };
        node.key.store(VACANT, Release);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_share_a_bucket_each_find_their_own_values() {
        static TABLE: Registry<usize, 1> = Registry::new();
        std::thread::scope(|scope| {
            for thread in 1..=4 {
                scope.spawn(move || {
                    for key in (0..5000).map(|round| thread * 100 + round % 7) {
                        // SAFETY: each thread has its own keys.
                        unsafe {
                            TABLE.insert(key, !key);
                            assert_eq!(*TABLE.find(key).unwrap(), Some(!key));
                            assert_eq!((TABLE.remove(key), TABLE.find(key)), (Some(!key), None));
                        }
                    }
                });
            }
        });
        assert!(TABLE.nodes(0).count() <= 8, "vacant nodes are used again");
    }
}
