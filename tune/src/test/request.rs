//! One test as it was asked for: which two versions, and how they play.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::subject::Checkout;

const WORKING_TREE: &str = "working tree";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub name: String,
    /// `None` for the working tree, of which the test has a copy.
    pub commit: Option<String>,
    pub base: String,
    pub plan: Plan,
}

impl Request {
    /// With no `revisions`, the working tree is tested. A later move of a branch changes none of them.
    pub fn all(
        checkout: &Checkout,
        revisions: &[String],
        base: Option<&str>,
        plan: &Plan,
    ) -> Result<Vec<Self>> {
        if revisions.is_empty() {
            let base = checkout.commit(base.unwrap_or("HEAD"))?;
            return Ok(vec![Self { name: WORKING_TREE.to_owned(), commit: None, base, plan: plan.clone() }]);
        }
        let of_revision = |name: &String| {
            let commit = checkout.commit(name)?;
            let usual_base = || checkout.base_of(&commit).with_context(|| format!("cannot test {name}"));
            let base = base.map_or_else(usual_base, |base| checkout.commit(base))?;
            Ok(Self { name: name.clone(), commit: Some(commit), base, plan: plan.clone() })
        };
        revisions.iter().map(of_revision).collect()
    }
}
