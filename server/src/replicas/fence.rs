//! Lets a replica write only while its Lease is sure to hold.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use futures::{StreamExt, stream::BoxStream};
use http::{Request, StatusCode};
use kube::{Client, client::Body, core::Status};
use object_store::{
    CopyOptions, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result, UpdateVersion, path::Path,
};
use parking_lot::Mutex;
use tokio::time::Instant;

const CLOSED: &str = "this replica does not hold the Lease, so it may not write; try again in a moment";

/// It closes by the clock, so a process that wakes from a pause finds it closed before any task has run.
#[derive(Clone, Debug, Default)]
pub struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub fn open_until(&self, end: Instant) {
        *self.0.lock() = Some(end);
    }

    pub fn close(&self) {
        *self.0.lock() = None;
    }

    pub fn is_open(&self) -> bool {
        self.0.lock().is_some_and(|end| Instant::now() < end)
    }

    pub fn around_client(&self, client: Client) -> Client {
        let (fence, namespace) = (self.clone(), client.default_namespace().to_owned());
        let service = tower::service_fn(move |request: Request<Body>| {
            let (fence, client) = (fence.clone(), client.clone());
            async move {
                if request.method().is_safe() || fence.is_open() {
                    return client.send(request).await;
                }
                let code = StatusCode::SERVICE_UNAVAILABLE.as_u16();
                Err(kube::Error::Api(Status::failure(CLOSED, "ServiceUnavailable").with_code(code).boxed()))
            }
        });
        Client::new(service, namespace)
    }

    pub fn around_store(&self, store: Arc<dyn ObjectStore>) -> Arc<dyn ObjectStore> {
        Arc::new(FencedStore { fence: self.clone(), store })
    }

    fn pass(&self) -> Result<()> {
        if self.is_open() { Ok(()) } else { Err(object_store::Error::Generic { store: "S3", source: CLOSED.into() }) }
    }
}

#[derive(Debug)]
struct FencedStore {
    fence: Fence,
    store: Arc<dyn ObjectStore>,
}

impl fmt::Display for FencedStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fenced({})", self.store)
    }
}

#[async_trait]
impl ObjectStore for FencedStore {
    /// It replaces only the version that it saw while it led, so however late it arrives it spares a successor's.
    async fn put_opts(&self, path: &Path, payload: PutPayload, mut options: PutOptions) -> Result<PutResult> {
        if options.mode == PutMode::Overwrite {
            options.mode = match self.store.head(path).await {
                Ok(ObjectMeta { e_tag, version, .. }) => PutMode::Update(UpdateVersion { e_tag, version }),
                Err(object_store::Error::NotFound { .. }) => PutMode::Create,
                Err(error) => return Err(error),
            };
        }
        self.fence.pass()?;
        let stored = self.store.put_opts(path, payload, options).await?;
        // A successor may have read the blob before this arrived, so it must not count as stored.
        self.fence.pass().map(|()| stored)
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        Err(object_store::Error::NotSupported { source: "an upload in parts cannot be fenced".into() })
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        self.store.get_opts(path, options).await
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let fence = self.fence.clone();
        self.store.delete_stream(paths.map(move |path| fence.pass().and(path)).boxed())
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.store.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.store.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.fence.pass()?;
        self.store.copy_opts(from, to, options).await
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use object_store::memory::InMemory;

    use super::*;

    #[tokio::test]
    async fn a_lapsed_fence_lets_reads_through_and_no_write() {
        let (fence, path) = (Fence::default(), Path::from("blob"));
        let store = fence.around_store(Arc::new(InMemory::new()));
        assert!(store.put(&path, "before leading".into()).await.is_err());
        fence.open_until(Instant::now() + Duration::from_secs(3600));
        for text in ["created", "replaced"] {
            store.put(&path, text.into()).await.unwrap();
        }
        fence.open_until(Instant::now());
        assert!(store.put(&path, "late".into()).await.is_err());
        assert!(store.copy(&path, &"other".into()).await.is_err());
        assert!(store.delete(&path).await.is_err());
        assert_eq!(store.get(&path).await.unwrap().bytes().await.unwrap(), "replaced");
    }
}
