import { describe, onTestFinished } from 'vitest';
import type { Store } from '../store';
import { accessTests } from './access';
import { accountTests } from './accounts';
import { classTests } from './classes';
import { contentTests } from './contents';
import type { NewStore } from './samples';
import { sessionTests } from './sessions';

/** An empty database, which can be opened again after it has been closed. */
interface TestDatabase {
  open(): Promise<Store>;
  remove(): Promise<void>;
}

/** The tests that every implementation of `Store` must pass. Each gets a database of its own. */
export function describeStore(name: string, createDatabase: () => Promise<TestDatabase>): void {
  const newStore: NewStore = async () => {
    const database = await createDatabase();
    let store = await database.open();
    onTestFinished(async () => {
      await store.close();
      await database.remove();
    });
    const reopen = async (): Promise<Store> => {
      await store.close();
      return (store = await database.open());
    };
    return { store, reopen };
  };
  describe(`the ${name} store`, () => {
    describe('sessions', () => sessionTests(newStore));
    describe('contents', () => contentTests(newStore));
    describe('access', () => accessTests(newStore));
    describe('accounts', () => accountTests(newStore));
    describe('classes', () => classTests(newStore));
  });
}
