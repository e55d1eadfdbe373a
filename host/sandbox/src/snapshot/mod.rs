//! Keeping an instance's state, and getting back to it without making a new instance.
//!
//! A component is [`split`] into code and an image of its state. A snapshot is another image for the
//! same code. After a call, the pages that it wrote are copied back from the image, and the globals
//! are set back, which leaves the instance as a new one would be.

mod dirty;
mod image;
mod keeper;
mod split;
mod survey;

use std::ops::Range;

use wasmtime::component::{Instance, TypedFunc, WasmList};
use wasmtime::{ExternType, Module, Result, Store};

pub(crate) use self::dirty::PageMap;
pub(crate) use self::split::{IMAGE_IMPORT, split};
use crate::state::State;

/// Raise this when what [`split`] makes changes, so that no cached one is taken for it.
pub(crate) const LAYOUT: u32 = 2;

/// Written pages stay written, so past this a new instance is cheaper than restoring them each time.
const MOST_RESTORED: usize = 8 << 20;

type Ranges = (u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64);

/// The state that instances of a split component start with.
#[derive(Clone)]
pub(crate) struct Image {
    pub(crate) module: Module,
    /// The first image holds no globals, since the component's own code gives them their values.
    pub(crate) is_snapshot: bool,
    pub(crate) bytes: usize,
    most_pages: Option<u64>,
}

impl Image {
    pub(crate) fn new(module: Module, is_snapshot: bool) -> Self {
        let memory = module.get_export(image::MEMORY).and_then(|export| export.memory().cloned());
        let bytes = memory.as_ref().map_or(0, |memory| memory.minimum() as usize * image::PAGE);
        Self { bytes, most_pages: memory.and_then(|memory| memory.maximum()), module, is_snapshot }
    }
}

/// The host's hold on the keeper of one instance.
pub(crate) struct Keeper {
    save: TypedFunc<(), ()>,
    restore: TypedFunc<Ranges, ()>,
    peek: TypedFunc<(u32,), (u64,)>,
    view: TypedFunc<(), (WasmList<u8>,)>,
    image: Image,
    /// Where its memory is. A pooled one never moves.
    address: usize,
}

impl Keeper {
    /// Call this before anything else in a new instance.
    pub(crate) fn start(
        store: &mut Store<State>,
        instance: Instance,
        image: &Image,
    ) -> Result<Self> {
        let mut keeper = Self {
            save: instance.get_typed_func(&mut *store, keeper::SAVE)?,
            restore: instance.get_typed_func(&mut *store, keeper::RESTORE)?,
            peek: instance.get_typed_func(&mut *store, keeper::PEEK)?,
            view: instance.get_typed_func(&mut *store, keeper::VIEW)?,
            image: image.clone(),
            address: 0,
        };
        keeper.address = keeper.memory(store)?.as_ptr().addr();
        if image.is_snapshot {
            keeper.put_back(store, &[])?
        } else {
            keeper.save.call(store, ())?
        }
        Ok(keeper)
    }

    /// An image of the instance as it is now. It can no longer be restored after this.
    pub(crate) fn snapshot(self, store: &mut Store<State>) -> Result<Image> {
        self.save.call(&mut *store, ())?;
        let slots = self
            .image
            .module
            .exports()
            .filter(|export| matches!(export.ty(), ExternType::Global(_)))
            .count();
        let globals: Vec<_> = (0..slots as u32)
            .map(|index| Ok(self.peek.call(&mut *store, (index,))?.0))
            .collect::<Result<_>>()?;
        let engine = store.engine().clone();
        let module = image::module(self.memory(store)?, self.image.most_pages, &globals);
        Ok(Image::new(Module::new(&engine, module)?, true))
    }

    /// Makes an instance whose memory has not grown as it was when it started. None if that cannot be done.
    pub(crate) fn reset(&self, store: &mut Store<State>, pages: &PageMap) -> Option<()> {
        let mut written = Vec::with_capacity(keeper::RANGES);
        pages.scan(self.address..self.address + self.image.bytes, &mut written)?;
        (written.iter().map(Range::len).sum::<usize>() <= MOST_RESTORED).then_some(())?;
        self.put_back(store, &written).ok()
    }

    fn memory<'a>(&self, store: &'a mut Store<State>) -> Result<&'a [u8]> {
        let (memory,) = self.view.call(&mut *store, ())?;
        Ok(memory.as_le_slice(&*store))
    }

    /// Restores the globals, and these `ranges` of memory.
    fn put_back(&self, store: &mut Store<State>, mut ranges: &[Range<usize>]) -> Result<()> {
        loop {
            let packed = |index: usize| {
                ranges.get(index).map_or(0, |range| (range.start as u64) << 32 | range.len() as u64)
            };
            let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = std::array::from_fn(packed);
            self.restore.call(&mut *store, (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p))?;
            match ranges.get(keeper::RANGES..) {
                Some(rest) if !rest.is_empty() => ranges = rest,
                _ => return Ok(()),
            }
        }
    }
}
