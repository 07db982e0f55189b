//! The names of the methods in use.

use lsp_types::notification::{self, Notification};
use lsp_types::request::{self, Request};

pub(crate) const INITIALIZE: &str = request::Initialize::METHOD;
pub(crate) const CONFIGURATION: &str = request::WorkspaceConfiguration::METHOD;
pub(crate) const WORKSPACE_FOLDERS: &str = request::WorkspaceFoldersRequest::METHOD;
pub(crate) const REGISTER: &str = request::RegisterCapability::METHOD;
pub(crate) const UNREGISTER: &str = request::UnregisterCapability::METHOD;
pub(crate) const CREATE_PROGRESS: &str = request::WorkDoneProgressCreate::METHOD;
pub(crate) const APPLY_EDIT: &str = request::ApplyWorkspaceEdit::METHOD;
pub(crate) const SHOW_MESSAGE_REQUEST: &str = request::ShowMessageRequest::METHOD;
pub(crate) const SHOW_DOCUMENT: &str = request::ShowDocument::METHOD;
pub(crate) const EXECUTE: &str = request::ExecuteCommand::METHOD;
pub(crate) const PULL: &str = request::DocumentDiagnosticRequest::METHOD;
pub(crate) const PULL_WORKSPACE: &str = request::WorkspaceDiagnosticRequest::METHOD;
pub(crate) const DEFINITION: &str = request::GotoDefinition::METHOD;
pub(crate) const DECLARATION: &str = request::GotoDeclaration::METHOD;
pub(crate) const HIGHLIGHT: &str = request::DocumentHighlightRequest::METHOD;
pub(crate) const REFERENCES: &str = request::References::METHOD;
pub(crate) const IMPLEMENTATION: &str = request::GotoImplementation::METHOD;
pub(crate) const HOVER: &str = request::HoverRequest::METHOD;
pub(crate) const OUTLINE: &str = request::DocumentSymbolRequest::METHOD;
pub(crate) const SYMBOLS: &str = request::WorkspaceSymbolRequest::METHOD;
pub(crate) const PREPARE_CALLS: &str = request::CallHierarchyPrepare::METHOD;
pub(crate) const INCOMING_CALLS: &str = request::CallHierarchyIncomingCalls::METHOD;
pub(crate) const RENAME: &str = request::Rename::METHOD;
pub(crate) const WILL_RENAME_FILES: &str = request::WillRenameFiles::METHOD;
pub(crate) const CODE_ACTION: &str = request::CodeActionRequest::METHOD;
pub(crate) const RESOLVE_CODE_ACTION: &str = request::CodeActionResolveRequest::METHOD;

pub(crate) const INITIALIZED: &str = notification::Initialized::METHOD;
pub(crate) const CANCEL: &str = notification::Cancel::METHOD;
pub(crate) const CONFIGURE: &str = notification::DidChangeConfiguration::METHOD;
pub(crate) const OPEN: &str = notification::DidOpenTextDocument::METHOD;
pub(crate) const CHANGE: &str = notification::DidChangeTextDocument::METHOD;
pub(crate) const SAVE: &str = notification::DidSaveTextDocument::METHOD;
pub(crate) const CLOSE: &str = notification::DidCloseTextDocument::METHOD;
pub(crate) const WATCHED: &str = notification::DidChangeWatchedFiles::METHOD;
pub(crate) const CHANGE_FOLDERS: &str = notification::DidChangeWorkspaceFolders::METHOD;
pub(crate) const PUBLISH: &str = notification::PublishDiagnostics::METHOD;
pub(crate) const PROGRESS: &str = notification::Progress::METHOD;
pub(crate) const LOG: &str = notification::LogMessage::METHOD;
pub(crate) const SHOW_MESSAGE: &str = notification::ShowMessage::METHOD;

/// Not in the protocol, but several servers report their health with it.
pub(crate) const STATUS: &str = "experimental/serverStatus";
