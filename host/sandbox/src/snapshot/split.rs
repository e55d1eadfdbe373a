//! Takes the state out of a component, so that its code is compiled once and can be given any image.
//!
//! The component gains an import of that image. The image and its two instances come first, so every
//! other core module moves up by one, and every other core instance by two. The keeper comes last.
//! No function of the component changes, so neither does its fuel.

use anyhow::{Context, Result};
use wasm_encoder::reencode::{self, Reencode, ReencodeComponent, RoundtripReencoder};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, Component, ComponentAliasSection,
    ComponentExportKind, ComponentExportSection, ComponentImportSection, ComponentSectionId,
    ComponentTypeRef, ComponentTypeSection, ComponentValType, CoreTypeSection, DataSection,
    ExportKind, ExportSection, ImportSection, InstanceSection, MemoryType, Module, ModuleArg,
    PrimitiveValType, RawSection, SectionId,
};
use wasmparser::{BinaryReader, SectionLimited};

use super::image::{self, MEMORY};
use super::keeper;
use super::survey::{ModuleState, Next, Survey};

pub(crate) const IMAGE_IMPORT: &str = "state-image";

const CORE_MODULE: u8 = ComponentSectionId::CoreModule as u8;

/// The component without its state, and the image that it starts with.
pub(crate) fn split(original: &[u8]) -> Result<[Vec<u8>; 2]> {
    let Survey { modules, instances, next } = Survey::new(original)?;
    let owner = modules
        .iter()
        .enumerate()
        .find_map(|(index, module)| Some((index as u32, module.memory.as_ref()?)));
    let (owner, (content, most_pages)) = owner.context("it has no memory")?;
    let memory = image::memory_type(content.len(), *most_pages);
    let mut globals = Vec::new();
    for (instance, module) in
        (2..).zip(&instances).filter_map(|(index, module)| Some((index, &modules[(*module)?])))
    {
        globals.extend(
            module
                .globals
                .iter()
                .map(|(index, kind)| (format!("{instance}"), global_name(*index), *kind)),
        );
    }

    let mut component = Component::new();
    let mut shapes = CoreTypeSection::new();
    shapes.ty().module(&image::shape(memory, globals.len()));
    component
        .section(&shapes)
        .section(ComponentImportSection::new().import(IMAGE_IMPORT, ComponentTypeRef::Module(0)));
    component.section(
        InstanceSection::new().instantiate::<_, &str>(0, []).instantiate::<_, &str>(0, []),
    );

    let (mut shift, mut states) = (Shift { owner }, modules.iter());
    for (id, data) in sections(original)? {
        if id == CORE_MODULE {
            component.section(&RawSection {
                id,
                data: &expose(data, states.next().context("it has changed")?, memory)?,
            });
        } else if id == ComponentSectionId::CoreInstance as u8 {
            let mut shifted = InstanceSection::new();
            shift.parse_instance_section(&mut shifted, items(data)?)?;
            component.section(&shifted);
        } else if id == ComponentSectionId::Alias as u8 {
            let mut shifted = ComponentAliasSection::new();
            shift.parse_component_alias_section(&mut shifted, items(data)?)?;
            component.section(&shifted);
        } else if id != ComponentSectionId::CoreCustom as u8 {
            component.section(&RawSection { id, data });
        }
    }

    let names: Vec<_> =
        (2..instances.len() as u32 + 2).map(|index| (index.to_string(), index)).collect();
    let arguments = [(keeper::LIVE, 0), (keeper::TWIN, 1)]
        .into_iter()
        .chain(names.iter().map(|(name, index)| (name.as_str(), *index)));
    let arguments: Vec<_> =
        arguments.map(|(name, index)| (name, ModuleArg::Instance(index))).collect();
    component.section(&RawSection { id: CORE_MODULE, data: &keeper::module(memory, &globals) });
    component.section(InstanceSection::new().instantiate(modules.len() as u32 + 1, arguments));
    export_keeper(&mut component, instances.len() as u32 + 2, next);
    Ok([component.finish(), image::module(content, *most_pages, &vec![0; globals.len()])])
}

fn global_name(index: u32) -> String {
    format!("keeper-global-{index}")
}

fn sections(wasm: &[u8]) -> Result<Vec<(u8, &[u8])>> {
    let (mut reader, mut sections) =
        (BinaryReader::new(wasm.get(8..).context("it is cut short")?, 0), Vec::new());
    while !reader.eof() {
        let (id, length) = (reader.read_u8()?, reader.read_var_u32()?);
        sections.push((id, reader.read_bytes(length as usize)?));
    }
    Ok(sections)
}

fn items<T>(section: &[u8]) -> Result<SectionLimited<'_, T>> {
    Ok(SectionLimited::new(BinaryReader::new(section, 0))?)
}

/// The module, exporting the globals that it sets, and importing the memory if it defined that.
fn expose(module: &[u8], state: &ModuleState, memory: MemoryType) -> Result<Vec<u8>> {
    use SectionId::{
        Code, Custom, Data, DataCount, Element, Export, Function, Global, Import, Table, Tag, Type,
    };
    let sections = sections(module)?;
    let find = |id: SectionId| {
        sections.iter().find(|section| section.0 == id as u8).map(|section| section.1)
    };
    let (mut imports, mut exports, mut data) =
        (ImportSection::new(), ExportSection::new(), DataSection::new());
    if let Some(own) = find(Import) {
        RoundtripReencoder.parse_import_section(&mut imports, items(own)?)?;
    }
    if let Some(own) = find(Export) {
        RoundtripReencoder.parse_export_section(&mut exports, items(own)?)?;
    }
    if state.memory.is_some() {
        imports.import(IMAGE_IMPORT, MEMORY, memory);
    }
    for (index, _) in &state.globals {
        exports.export(&global_name(*index), ExportKind::Global, *index);
    }
    // An empty passive segment acts just as an active one does once it has been applied.
    for _ in 0..state.data_segments {
        data.passive([]);
    }

    let mut exposed = Module::new();
    for id in
        [Type, Import, Function, Table, Tag, Global, Export, Element, DataCount, Code, Data, Custom]
    {
        match id {
            Import => _ = exposed.section(&imports),
            Export => _ = exposed.section(&exports),
            Data if find(DataCount).is_some() => _ = exposed.section(&data),
            Data => {}
            _ => sections
                .iter()
                .filter(|section| section.0 == id as u8)
                .for_each(|&(id, data)| _ = exposed.section(&RawSection { id, data })),
        }
    }
    Ok(exposed.finish())
}

/// Each item that is added takes the next index of its kind.
fn export_keeper(component: &mut Component, keeper: u32, next: Next) {
    let [index, word] =
        [PrimitiveValType::U32, PrimitiveValType::U64].map(ComponentValType::Primitive);
    let ranges: Vec<_> = (0..keeper::RANGES).map(|range| format!("r{range}")).collect();
    let after_view =
        [CanonicalOption::Memory(next.memory), CanonicalOption::PostReturn(next.core_function)];
    let functions = [
        (keeper::SAVE, vec![], None, &[][..]),
        (keeper::RESTORE, ranges.iter().map(|name| (name.as_str(), word)).collect(), None, &[]),
        (keeper::PEEK, vec![("index", index)], Some(word), &[]),
        (keeper::VIEW, vec![], Some(ComponentValType::Type(next.kind)), &after_view),
    ];
    let (mut types, mut aliases) = (ComponentTypeSection::new(), ComponentAliasSection::new());
    let (mut lifted, mut exports) =
        (CanonicalFunctionSection::new(), ComponentExportSection::new());
    let function =
        |name| Alias::CoreInstanceExport { instance: keeper, kind: ExportKind::Func, name };
    types.defined_type().list(PrimitiveValType::U8);
    aliases.alias(Alias::CoreInstanceExport {
        instance: 0,
        kind: ExportKind::Memory,
        name: MEMORY,
    });
    aliases.alias(function(keeper::AFTER_VIEW));
    for (offset, (name, parameters, result, options)) in (0..).zip(functions) {
        types.function().params(parameters).result(result);
        aliases.alias(function(name));
        lifted.lift(
            next.core_function + 1 + offset,
            next.kind + 1 + offset,
            options.iter().copied(),
        );
        exports.export(name, ComponentExportKind::Func, next.function + offset, None);
    }
    component.section(&types).section(&aliases).section(&lifted).section(&exports);
}

struct Shift {
    /// The module that had the memory.
    owner: u32,
}

impl Reencode for Shift {
    type Error = std::convert::Infallible;
}

impl ReencodeComponent for Shift {
    fn module_index(&mut self, index: u32) -> u32 {
        index + 1
    }

    fn instance_index(&mut self, index: u32) -> u32 {
        index + 2
    }

    fn parse_instance(
        &mut self,
        instances: &mut InstanceSection,
        instance: wasmparser::Instance<'_>,
    ) -> Result<(), reencode::Error> {
        match instance {
            wasmparser::Instance::Instantiate { module_index, args }
                if module_index == self.owner =>
            {
                let args = args.iter().map(|arg| (arg.name, ModuleArg::Instance(arg.index + 2)));
                let args: Vec<_> = args.chain([(IMAGE_IMPORT, ModuleArg::Instance(0))]).collect();
                instances.instantiate(module_index + 1, args);
                Ok(())
            }
            other => reencode::component_utils::parse_instance(self, instances, other),
        }
    }
}
