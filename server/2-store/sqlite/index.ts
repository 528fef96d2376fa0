import { SingleServer } from '../single-server';
import { storeOn } from '../sql/store';
import type { Store } from '../store';
import { connect } from './connection';

export async function openSqliteStore(file: string): Promise<Store> {
  return storeOn(await connect(file), new SingleServer());
}
