//! Snapshots and restores a running instance, by calling the state module inside it.

use std::io;
use std::ops::Range;

use wasmtime::component::{Instance, TypedFunc, WasmList};
use wasmtime::{Module, Result, Store};

use super::dirty::{PageMap, WrittenPages};
use super::image::{self, StateImage};
use super::state_module::{self, RANGES_PER_CALL};

/// The most bytes that one restore copies. A page that was written once is copied after every
/// later call too, so past this a new instance is cheaper.
const MAX_RESTORED: usize = 8 << 20;

/// The arguments of [`state_module::RESTORE`].
type RestoreArguments =
    (u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64);

/// Why an instance cannot be restored, and is discarded.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RestoreError {
    #[error("the plugin was not split, or a snapshot was just taken of the instance")]
    NoStateModule,
    #[error("the plugin opened a WASI handle")]
    OpenedHandle,
    #[error("the plugin's memory grew")]
    MemoryGrew,
    #[error("the plugin has written more than {MAX_RESTORED} bytes")]
    TooManyWrites,
    #[error("the kernel did not report the written pages: {0}")]
    PageScan(#[from] io::Error),
    #[error("the state module failed: {0:#}")]
    Engine(#[from] wasmtime::Error),
}

/// The host's handle to the state module of one instance.
pub(crate) struct StateModule {
    save: TypedFunc<(), ()>,
    restore: TypedFunc<RestoreArguments, ()>,
    read_slot: TypedFunc<(u32,), (u64,)>,
    view: TypedFunc<(), (WasmList<u8>,)>,
    image: StateImage,
    /// The host address of the instance's memory. A pooled memory never moves.
    address: usize,
    written: WrittenPages,
}

impl StateModule {
    /// Attaches to a new `instance` of `image`, before any of the plugin's code has run.
    pub(crate) fn attach<T>(
        store: &mut Store<T>,
        instance: Instance,
        image: &StateImage,
    ) -> Result<Self> {
        let mut module = Self {
            save: instance.get_typed_func(&mut *store, state_module::SAVE)?,
            restore: instance.get_typed_func(&mut *store, state_module::RESTORE)?,
            read_slot: instance.get_typed_func(&mut *store, state_module::READ_SLOT)?,
            view: instance.get_typed_func(&mut *store, state_module::VIEW)?,
            image: image.clone(),
            address: 0,
            written: WrittenPages::default(),
        };
        module.address = module.memory(store)?.as_ptr().addr();
        if image.is_snapshot {
            restore_ranges(module.restore, store, &[])?
        } else {
            module.save.call(store, ())?
        }
        Ok(module)
    }

    /// Returns an image of the instance as it is now. This overwrites the saved globals, so the
    /// instance cannot be restored afterwards.
    pub(crate) fn snapshot<T>(self, store: &mut Store<T>) -> Result<StateImage> {
        self.save.call(&mut *store, ())?;
        let globals: Vec<_> = (0..self.image.slots())
            .map(|index| Ok(self.read_slot.call(&mut *store, (index,))?.0))
            .collect::<Result<_>>()?;
        let engine = store.engine().clone();
        let module = image::module(self.memory(store)?, self.image.max_pages, &globals);
        Ok(StateImage::snapshot(Module::new(&engine, module)?))
    }

    /// Returns the instance to the state of its image. Its memory must not have grown.
    pub(crate) fn restore<T>(
        &mut self,
        store: &mut Store<T>,
        pages: &PageMap,
    ) -> Result<(), RestoreError> {
        let written = self.written.update(pages, self.address..self.address + self.image.bytes)?;
        if written.iter().map(Range::len).sum::<usize>() > MAX_RESTORED {
            return Err(RestoreError::TooManyWrites);
        }
        Ok(restore_ranges(self.restore, store, written)?)
    }

    fn memory<'a, T>(&self, store: &'a mut Store<T>) -> Result<&'a [u8]> {
        let (memory,) = self.view.call(&mut *store, ())?;
        Ok(memory.as_le_slice(&*store))
    }
}

/// Resets the globals, and copies these `ranges` of memory back from the image.
fn restore_ranges<T>(
    restore: TypedFunc<RestoreArguments, ()>,
    store: &mut Store<T>,
    mut ranges: &[Range<usize>],
) -> Result<()> {
    loop {
        let packed = |index: usize| {
            ranges.get(index).map_or(0, |range| (range.start as u64) << 32 | range.len() as u64)
        };
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = std::array::from_fn(packed);
        restore.call(&mut *store, (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p))?;
        if ranges.len() <= RANGES_PER_CALL {
            return Ok(());
        }
        ranges = &ranges[RANGES_PER_CALL..];
    }
}
