//! The wheels that a Python script needs.

use gradebox_suite::Code;
use gradebox_wheels::Wheels;

use crate::{Event, Gradebox, Result};

/// How current a choice of wheels has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freshness {
    /// It is about to be locked.
    Newest,
    /// The last one will do, which spares the author's loop the network.
    Remembered,
}

impl Gradebox {
    /// Chooses wheels for a script that has requirements, unless its lock has.
    pub(crate) fn resolve_wheels(
        &self,
        code: &mut Code,
        source: &str,
        freshness: Freshness,
    ) -> Result<()> {
        let Code::Script(script) = code else { return Ok(()) };
        if script.pin.requirements.is_empty() || !script.pin.wheels.is_empty() {
            return Ok(());
        }
        let (wheels, requirements) = (self.wheels(), &script.pin.requirements);
        script.pin.wheels =
            match wheels.remembered(requirements).filter(|_| freshness == Freshness::Remembered) {
                Some(remembered) => remembered,
                None => {
                    self.tell(Event::Resolving(source));
                    wheels.resolve(requirements)?
                }
            };
        Ok(())
    }

    /// Reads a script's wheels, and downloads those that this machine lacks.
    pub(crate) fn fetch_wheels(&self, code: &mut Code) -> Result<()> {
        let Code::Script(script) = code else { return Ok(()) };
        for (file, digest) in &script.pin.wheels {
            script.blobs.insert(*digest, self.wheels().fetch(file, *digest)?);
        }
        Ok(())
    }

    fn wheels(&self) -> Wheels {
        Wheels::new(
            &self.options.package_index,
            self.options.home.as_ref().map(|home| home.join("store")),
        )
    }
}
