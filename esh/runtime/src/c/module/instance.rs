//! Asks the importer to compile more of what some modules declare.

use esh_front::HeaderRequest;
use esh_glue::{Recipe, Source};

use super::Module;
use crate::Runtime;

impl Runtime {
    /// A module that holds `instance`, compiled after the sources of all the `context`.
    pub(in crate::c) fn import_instance(
        &self,
        context: &[&'static Module],
        instance: &str,
    ) -> Result<&'static Module, String> {
        let mut earlier: Vec<HeaderRequest> = Vec::new();
        for module in context {
            let Recipe { sources, mut flags } = module.glue().recipe().map_err(|error| error.to_string())?;
            for source in sources {
                let is_text = matches!(source, Source::Text(_));
                let (Source::Header(header) | Source::Text(header)) = source;
                if earlier.iter().all(|known| known.header != header) {
                    earlier.push(HeaderRequest {
                        header,
                        is_text,
                        flags: std::mem::take(&mut flags),
                        ..HeaderRequest::default()
                    });
                }
            }
        }
        // A header that a recipe names without a path is not one in the current folder.
        let request = HeaderRequest {
            is_text: true,
            base: Some("/".into()),
            instances: vec![instance.to_owned()],
            ..HeaderRequest::default()
        };
        let glue = self.host.import_header(&request, &earlier)?;
        let lenders = context.iter().flat_map(|module| module.earlier.iter().chain([module])).copied();
        Ok(self.module(self.add_module_after(lenders.collect(), glue, None)?.id))
    }
}
