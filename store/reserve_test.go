package store

import (
	"errors"
	"testing"
)

func TestAReservedSessionOpensOnlyForItsNextOwner(t *testing.T) {
	st := New(t.TempDir(), "/workspace")
	id, err := st.Create(false)
	if err != nil {
		t.Fatal(err)
	}
	opens := func(open func(string) (*Session, error)) error {
		s, err := open(id)
		if err != nil {
			return err
		}
		return s.Close()
	}
	if opens(st.OpenReserved) == nil {
		t.Error("a session that is not reserved was taken over")
	}
	s, err := st.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	release, err := s.Reserve()
	if err := errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}
	if err := opens(st.Open); !errors.Is(err, ErrLocked) {
		t.Errorf("opening the reserved session gave %v", err)
	}
	if err := opens(st.OpenReserved); err != nil {
		t.Errorf("taking it over gave %v", err)
	}
	release()
	if err := opens(st.Open); err != nil {
		t.Errorf("opening it after the release gave %v", err)
	}
}
