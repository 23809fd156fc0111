package host

import (
	"context"
	"errors"

	"agent/internal/media"
	"agent/internal/session"
)

func init() { handleCall((*openSession).readImage) }

// readImage runs in the session's owner, whose rules may include those of its command line.
func (s *openSession) readImage(_ context.Context, query session.ReadImage) (media.File, error) {
	if s.info().Trashed {
		return media.File{}, inTrash(s.id())
	}
	if !s.role.showsImages {
		return media.File{}, session.Errorf(session.Forbidden, "a visitor's conversation shows none of the workspace's files")
	}
	file, err := s.workspace.Image(query.Path)
	if _, refused := errors.AsType[*media.Error](err); err != nil && !refused {
		return file, session.Errorf(session.BadRequest, "%w", err)
	}
	return file, err
}
