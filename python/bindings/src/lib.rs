//! `gingham._core`: converts arrays, releases the GIL and maps errors. Algorithms live in the
//! core crate, and `_core.pyi` describes this module to Python.

mod binary;
mod bregman;
mod bregman_shards;
mod cells;
mod errors;
mod itemsets;
mod mixture;
mod overlap;
mod partition;
mod parts;
mod prepared;
mod rules;
mod runner;
mod text;
mod workers;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::binary::BinaryMatrix;
    #[pymodule_export]
    use crate::bregman::{fit_bregman, predict_bregman};
    #[pymodule_export]
    use crate::bregman_shards::{BlockState, answer_bregman, join_bregman_replies, lead_bregman};
    #[pymodule_export]
    use crate::cells::{Cells, join_digests};
    #[pymodule_export]
    use crate::itemsets::{Miner, Search, Words, member_strengths};
    #[pymodule_export]
    use crate::mixture::{fit_mixture, place_in_mixture};
    #[pymodule_export]
    use crate::overlap::{fit_overlap, place_in_overlap, project_in_overlap};
    #[pymodule_export]
    use crate::partition::{choose_chain, fit_partition};
    #[pymodule_export]
    use crate::parts::Root;
    #[pymodule_export]
    use crate::prepared::{Prepared, ShardCache, answer_overlap, join_overlap_replies};
    #[pymodule_export]
    use crate::rules::{RuleSearch, fisher_p_values};
    #[pymodule_export]
    use crate::runner::{Runner, available_cpus, instruction_sets};
    #[pymodule_export]
    use crate::text::{RowParser, parse_words};

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
