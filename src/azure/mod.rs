//! Azure: names, request bodies, error codes, and reads of Resource Manager.

pub mod cloud;
pub mod errors;
pub mod names;
pub mod request;

pub(crate) mod credential;
pub(crate) mod inventory;
pub(crate) mod resource_manager;
