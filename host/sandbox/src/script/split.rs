//! Takes the memory out of a runtime, so that its code is compiled once and can be given any image.
//!
//! The component gains an import of a core module that has the memory. That module and its instance
//! come first, so every other core module and core instance moves up by one.

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::reencode::{Reencode, ReencodeComponent, RoundtripReencoder};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, Component, ComponentAliasSection,
    ComponentExportKind, ComponentExportSection, ComponentImportSection, ComponentSectionId,
    ComponentTypeRef, ComponentTypeSection, ComponentValType, CoreTypeSection, DataSection,
    EntityType, ExportKind, ImportSection, InstanceSection, Module, ModuleArg, ModuleType,
    PrimitiveValType, RawSection, SectionId, ValType,
};
use wasmparser::{BinaryReader, DataKind, Operator, Parser, Payload, ValidPayload, Validator};

use super::image::{self, MEMORY, PAGE, READ};

pub(crate) const IMAGE_IMPORT: &str = "memory-image";
pub(super) const READ_EXPORT: &str = "read-memory";

/// The component without its memory, and what that memory held.
pub(super) fn split(runtime: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
    let sections = sections(runtime)?;
    let modules = sections.iter().filter(|(id, _)| *id == ComponentSectionId::CoreModule as u8);
    let owners = (0..).zip(modules).filter_map(|(index, (_, module))| {
        detach(module).map(|parts| Some((index, parts?))).transpose()
    });
    let Ok([(owner, (detached, memory))]) = <[_; 1]>::try_from(owners.collect::<Result<Vec<_>>>()?)
    else {
        bail!("it does not have just one memory");
    };

    let mut component = Component::new();
    import_image(&mut component, memory.len() / PAGE);
    let (mut shift, mut modules) = (Shift { owner }, 0);
    for (id, data) in sections {
        let reader = BinaryReader::new(data, 0);
        if id == ComponentSectionId::CoreModule as u8 {
            component
                .section(&RawSection { id, data: if modules == owner { &detached } else { data } });
            modules += 1;
        } else if id == ComponentSectionId::CoreInstance as u8 {
            let mut instances = InstanceSection::new();
            shift.parse_instance_section(
                &mut instances,
                wasmparser::InstanceSectionReader::new(reader)?,
            )?;
            component.section(&instances);
        } else if id == ComponentSectionId::Alias as u8 {
            let mut aliases = ComponentAliasSection::new();
            shift.parse_component_alias_section(
                &mut aliases,
                wasmparser::ComponentAliasSectionReader::new(reader)?,
            )?;
            component.section(&aliases);
        } else if id != ComponentSectionId::CoreCustom as u8 {
            ensure!(id != ComponentSectionId::CoreType as u8, "it has core types of its own");
            component.section(&RawSection { id, data });
        }
    }
    export_read(&mut component, runtime)?;
    Ok((component.finish(), memory))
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

fn import_image(component: &mut Component, pages: usize) {
    let mut shape = ModuleType::new();
    shape.ty().function([], [ValType::I32]);
    shape.export(MEMORY, image::memory_type(pages).into()).export(READ, EntityType::Function(0));
    let mut types = CoreTypeSection::new();
    types.ty().module(&shape);
    component
        .section(&types)
        .section(ComponentImportSection::new().import(IMAGE_IMPORT, ComponentTypeRef::Module(0)))
        .section(InstanceSection::new().instantiate::<_, &str>(0, []));
}

/// Each item that is added takes the next index of its kind.
fn export_read(component: &mut Component, runtime: &[u8]) -> Result<()> {
    let (mut validator, mut outermost) = (Validator::new(), None);
    for payload in Parser::new(0).parse_all(runtime) {
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            outermost = Some(types);
        }
    }
    let outermost = outermost.context("it is cut short")?;
    let next = outermost.as_ref();
    let (list, signature) = (next.component_type_count(), next.component_type_count() + 1);
    let mut types = ComponentTypeSection::new();
    types.defined_type().list(PrimitiveValType::U8);
    types.function().params::<_, ComponentValType>([]).result(Some(ComponentValType::Type(list)));
    let alias = |kind, name| Alias::CoreInstanceExport { instance: 0, kind, name };
    let options = [CanonicalOption::Memory(next.memory_count())];
    component
        .section(&types)
        .section(
            ComponentAliasSection::new()
                .alias(alias(ExportKind::Memory, MEMORY))
                .alias(alias(ExportKind::Func, READ)),
        )
        .section(CanonicalFunctionSection::new().lift(next.function_count(), signature, options))
        .section(ComponentExportSection::new().export(
            READ_EXPORT,
            ComponentExportKind::Func,
            next.component_function_count(),
            None,
        ));
    Ok(())
}

/// If a module defines a memory: the module, importing it instead, and what the memory held.
fn detach(module: &[u8]) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    let (mut imports, mut emptied, mut memory) = (ImportSection::new(), DataSection::new(), None);
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::StartSection { .. } => {
                bail!("it has a start function, which would run again on a snapshot")
            }
            Payload::ImportSection(section) => {
                RoundtripReencoder.parse_import_section(&mut imports, section)?
            }
            Payload::MemorySection(section) if section.count() > 0 => {
                memory = Some(vec![
                    0;
                    section.into_iter().next().context("no memory")??.initial
                        as usize
                        * PAGE
                ]);
            }
            Payload::DataSection(section) => {
                for segment in section {
                    fill(memory.as_deref_mut().unwrap_or_default(), &segment?)?;
                    emptied.passive([]);
                }
            }
            _ => {}
        }
    }
    let Some(memory) = memory else { return Ok(None) };
    imports.import(IMAGE_IMPORT, MEMORY, image::memory_type(memory.len() / PAGE));
    let mut detached = Module::new();
    for (id, data) in sections(module)? {
        match id {
            _ if id == SectionId::Import as u8 => detached.section(&imports),
            _ if id == SectionId::Memory as u8 => continue,
            _ if id == SectionId::Data as u8 && needs_data_section(module)? => {
                detached.section(&emptied)
            }
            _ if id == SectionId::Data as u8 => continue,
            _ => detached.section(&RawSection { id, data }),
        };
    }
    Ok(Some((detached.finish(), memory)))
}

fn needs_data_section(module: &[u8]) -> Result<bool> {
    Ok(sections(module)?.iter().any(|(id, _)| *id == SectionId::DataCount as u8))
}

fn fill(memory: &mut [u8], segment: &wasmparser::Data<'_>) -> Result<()> {
    let DataKind::Active { offset_expr, .. } = &segment.kind else { bail!("it has passive data") };
    let Operator::I32Const { value } = offset_expr.get_operators_reader().read()? else {
        bail!("its data has no fixed place")
    };
    let place =
        memory.get_mut(value as usize..).and_then(|rest| rest.get_mut(..segment.data.len()));
    place.context("it has data outside a memory of its own")?.copy_from_slice(segment.data);
    Ok(())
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
        index + 1
    }

    fn parse_instance(
        &mut self,
        instances: &mut InstanceSection,
        instance: wasmparser::Instance<'_>,
    ) -> Result<(), wasm_encoder::reencode::Error> {
        match instance {
            wasmparser::Instance::Instantiate { module_index, args }
                if module_index == self.owner =>
            {
                let args = args.iter().map(|arg| (arg.name, ModuleArg::Instance(arg.index + 1)));
                let args: Vec<_> = args.chain([(IMAGE_IMPORT, ModuleArg::Instance(0))]).collect();
                instances.instantiate(module_index + 1, args);
                Ok(())
            }
            other => {
                wasm_encoder::reencode::component_utils::parse_instance(self, instances, other)
            }
        }
    }
}
